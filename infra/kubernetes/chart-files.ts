import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { API_CHOICES } from '../../shared/machines/apis.ts';
import { openShiftCrds } from '../../shared/machines/openshift/crds.ts';
import { featuresOfApis, NEEDS, permissionOf } from '../../shared/machines/permissions.ts';
import { packageRoot, packageVersion } from '../../shared/platform/package-root.ts';
import { valuesSchema } from './chart-schema.ts';
import { clusterApiDefinitions } from './cluster-api.ts';
import { grafanaDashboard } from './dashboard.ts';
import { toYaml } from './manifest.ts';
import { ruleOf } from './rbac.ts';

export const CHART_DIR = join(packageRoot(), 'infra/helm/machineq');

/** The files of the Helm chart that follow from the code, by their path in it. */
export function chartFiles(): Record<string, string> {
  const version = packageVersion();
  const description = 'Gives each Kubernetes Machine exactly one OpenStack server.';
  const chart = { apiVersion: 'v2', name: 'machineq', description, version, appVersion: version };
  const json = (value: unknown): string => `${JSON.stringify(value, undefined, 2)}\n`;
  return {
    'Chart.yaml': `# "npm run chart" writes this file, values.schema.json and generated/.\n${toYaml([chart])}`,
    'values.schema.json': json(valuesSchema()),
    'generated/rights.json': json(rightsTable()),
    'generated/definitions.json': json({ openshift: openShiftCrds, clusterApi: clusterApiDefinitions() }),
    'generated/alerts.json': json(parse(readFileSync(join(packageRoot(), 'infra/prometheus-rules.yaml'), 'utf8'))),
    'generated/dashboard.json': json(grafanaDashboard()),
  };
}

/** `templates/rbac.yaml` chooses from it as `permissionsOf` does. */
function rightsTable(): object {
  return {
    featuresOfApi: Object.fromEntries(Object.entries(API_CHOICES).map(([name, apis]) => [name, featuresOfApis(apis)])),
    needs: NEEDS.map((need) => {
      const { why, where, forwarder, feature = [], onlyWith } = need;
      const place = typeof where === 'object' ? { where: 'namespace', ...where } : { where };
      return { why, ...place, forwarder, withAnyOf: [feature].flat(), onlyWith, rule: ruleOf(permissionOf(need)) };
    }),
  };
}
