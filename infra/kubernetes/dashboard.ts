const HERE = 'namespace="$namespace"';
const DATASOURCE = { type: 'prometheus', uid: '${datasource}' };
const GRID_WIDTH = 24;

interface Panel {
  title: string;
  description: string;
  expr: string;
  legend?: string;
  unit?: string;
  /** Turns red from this value on. */
  alarming?: number;
}

const rateOf = (by: string, metric: string, filter = ''): string =>
  `sum by (${by}) (rate(machineq_${metric}{${HERE}${filter}}[5m]))`;
const slowest = (by: string, metric: string): string =>
  `histogram_quantile(0.9, ${rateOf(`le, ${by}`, `${metric}_bucket`)})`;

// Every replica reports the whole fleet and the same queues, so gauges take the maximum.
const STATS: readonly Panel[] = [
  {
    title: 'Open problems',
    description: 'Run "machineq status". No data means that nothing is being counted.',
    expr: `sum(max by (reason) (machineq_open_problems{${HERE}})) or 0 * max(machineq_machines{${HERE}})`,
    alarming: 1,
  },
  {
    title: 'Failed Machines',
    description: 'Run "machineq dlq list".',
    expr: `max(machineq_machines{${HERE},phase="Failed"}) or 0 * max(machineq_machines{${HERE}})`,
    alarming: 1,
  },
  { title: 'Freezes', description: 'Freezes that hold.', expr: `max(machineq_freezes{${HERE}})`, alarming: 1 },
  {
    title: 'Since the cluster answered',
    description: 'While the forwarder hears nothing, new Machines go unnoticed.',
    expr: `time() - max(machineq_forwarder_heartbeat_timestamp_seconds{${HERE}})`,
    unit: 's',
    alarming: 180,
  },
];

const CHARTS: readonly Panel[] = [
  {
    title: 'Machines',
    description: 'By phase.',
    expr: `max by (phase) (machineq_machines{${HERE}})`,
    legend: '{{phase}}',
  },
  {
    title: 'Problems',
    description: '"machineq runbook CODE" says what to do.',
    expr: `max by (reason) (machineq_open_problems{${HERE}})`,
    legend: '{{reason}}',
  },
  {
    title: 'Time to each phase',
    description: "The 90th percentile of a Machine's age when it got there.",
    expr: slowest('phase', 'time_to_phase_seconds'),
    legend: '{{phase}}',
    unit: 's',
  },
  {
    title: 'Messages ready',
    description: 'A work queue that keeps growing needs a faster cloud or more --concurrency.',
    expr: `max by (queue) (machineq_queue_messages{${HERE},state="ready"})`,
    legend: '{{queue}}',
  },
  {
    title: 'Failed calls to OpenStack',
    description: 'The status "none" is a call that got no answer.',
    expr: rateOf('service, status', 'cloud_call_duration_seconds_count', ',status=~"none|401|429|5.."'),
    legend: '{{service}} {{status}}',
    unit: 'reqps',
  },
  {
    title: "OpenStack's answer time",
    description: 'The 90th percentile.',
    expr: slowest('service', 'cloud_call_duration_seconds'),
    legend: '{{service}}',
    unit: 's',
  },
  {
    title: 'Steps',
    description: 'By outcome. Only "retry" and "fail" mean trouble.',
    expr: rateOf('outcome', 'step_duration_seconds_count'),
    legend: '{{outcome}}',
    unit: 'ops',
  },
  {
    title: 'Age of the cloud scan',
    description: 'Of the cloud that was scanned longest ago.',
    expr: `max(machineq_cloud_scan_age_seconds{${HERE}})`,
    legend: 'age',
    unit: 's',
  },
];

export function grafanaDashboard(): object {
  const namespaces = 'label_values(machineq_forwarder_heartbeat_timestamp_seconds, namespace)';
  const panels = [
    ...grid('stat', STATS, { top: 0, w: 6, h: 4 }),
    ...grid('timeseries', CHARTS, { top: 4, w: 12, h: 8 }),
  ];
  return {
    uid: 'machineq',
    title: 'machineq',
    schemaVersion: 39,
    refresh: '30s',
    time: { from: 'now-6h', to: 'now' },
    templating: {
      list: [
        { name: 'datasource', type: 'datasource', query: 'prometheus' },
        { name: 'namespace', type: 'query', datasource: DATASOURCE, query: namespaces, refresh: 2 },
      ],
    },
    panels: panels.map((panel, index) => ({ id: index + 1, ...panel })),
  };
}

function grid(type: string, panels: readonly Panel[], { top, w, h }: Record<'top' | 'w' | 'h', number>): object[] {
  return panels.map(({ title, description, expr, legend, unit = 'short', alarming }, index) => {
    const steps = [{ color: 'green', value: null }, ...(alarming ? [{ color: 'red', value: alarming }] : [])];
    return {
      type,
      title,
      description,
      datasource: DATASOURCE,
      gridPos: { x: (index * w) % GRID_WIDTH, y: top + Math.floor((index * w) / GRID_WIDTH) * h, w, h },
      fieldConfig: { defaults: { unit, min: 0, thresholds: { mode: 'absolute', steps } }, overrides: [] },
      // Over a range, a stat would go on showing the last value of a pod that has gone.
      targets: [{ refId: 'A', expr, legendFormat: legend, instant: type === 'stat' }],
    };
  });
}
