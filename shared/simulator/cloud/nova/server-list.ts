import type { HttpResponse } from '../../../platform/transport.ts';
import { fault, pageOf, type Refusal } from '../http.ts';
import type { Server } from '../model.ts';
import { isInDownCell, needs, type NovaCall, unexpectedError } from './call.ts';
import { briefView, fullView, stubView } from './server-views.ts';

const TAG_FILTERS: Record<string, (has: boolean[]) => boolean> = {
  tags: (has) => has.every(Boolean),
  'tags-any': (has) => has.some(Boolean),
  'not-tags': (has) => !has.every(Boolean),
  'not-tags-any': (has) => !has.some(Boolean),
};
const APPLIED = ['name', 'status', 'changes-since', 'limit', 'marker', ...Object.keys(TAG_FILTERS)];
/** Valid, but dropped from an ordinary member's query. */
const IGNORED = ['metadata', 'description', 'uuid', 'deleted', 'project_id', 'tenant_id', 'sort_key', 'sort_dir'];
const ANCHORED_LITERAL = /^\^((?:[\w -]|\\[^\w])*)\$$/;

type Test = (server: Server) => boolean;

export function listServers(call: NovaCall, detail: boolean): HttpResponse {
  const { cloud, project, query, microversion } = call;
  const tests = filtersOf(call);
  const showsStubs = microversion >= 69 && query.size === 0;
  if (cloud.downCell && cloud.settings.listsFailWithCellDown && !showsStubs) throw unexpectedError('cell');
  const servers = [...candidates(call)]
    .filter((server) => server.project === project && tests.every((passes) => passes(server)))
    .filter((server) => showsStubs || !isInDownCell(cloud, server))
    .sort((a, b) => b.serial - a.serial);
  if (detail && servers.length > 0) needs(cloud, 'neutron');
  const view = detail ? fullView : briefView;
  return pageOf(call, 'servers', servers, (server) => (isInDownCell(cloud, server) ? stubView : view)(call, server));
}

function tagsIn({ query, microversion }: NovaCall, key: string): string[] | undefined {
  return microversion >= 26 ? query.get(key)?.toLowerCase().split(',') : undefined;
}

/** The fewest rows that are sure to include every match. */
function candidates(call: NovaCall): ReadonlySet<Server> {
  const keys = [`project=${call.project.id}`, ...(tagsIn(call, 'tags') ?? []).map((tag) => `tag=${tag}`)];
  const literal = ANCHORED_LITERAL.exec(call.query.get('name') ?? '')?.[1];
  if (literal) keys.push(`name=${literal.replace(/\\(.)/g, '$1')}`);
  return keys.map((key) => call.cloud.servers.under(key)).reduce((few, rows) => (rows.size < few.size ? rows : few));
}

function invalidParameter(key: string, value: string, format: string): Refusal {
  return fault(400, `Invalid input for query parameters ${key}. Value: ${value}. '${value}' is not a '${format}'`);
}

function filtersOf(call: NovaCall): Test[] {
  const { query } = call;
  const unknown = [...query.keys()].find((key) => !APPLIED.includes(key) && !IGNORED.includes(key));
  if (unknown && call.microversion >= 75) {
    const reason = `Additional properties are not allowed ('${unknown}' was unexpected)`;
    throw fault(400, `Invalid input for query parameters ${unknown}. ${reason}`);
  }
  const limit = query.get('limit');
  if (limit !== null && !/^\d+$/.test(limit)) throw invalidParameter('limit', limit, 'integer');
  const [name, status, marker] = [query.get('name'), query.get('status'), query.get('marker')];
  const tests = [recencyTest(query.get('changes-since'))];
  if (marker !== null) tests.push(markerTest(call, marker));
  if (name !== null) tests.push(nameTest(name));
  if (status !== null) tests.push((server) => server.status === status.toUpperCase());
  for (const [key, accepts] of Object.entries(TAG_FILTERS)) {
    const wanted = tagsIn(call, key);
    if (!wanted) continue;
    if (query.get(key) === '') throw invalidParameter(key, '', 'regex');
    tests.push(({ tags }) => accepts(wanted.map((tag) => tags.some((own) => own.toLowerCase() === tag))));
  }
  return tests;
}

/** Only `changes-since` brings deleted servers into a list. */
function recencyTest(changesSince: string | null): Test {
  if (changesSince === null) return ({ status }) => status !== 'DELETED' && status !== 'SOFT_DELETED';
  const since = Date.parse(/T[\d:.]+$/.test(changesSince) ? `${changesSince}Z` : changesSince);
  if (!/^\d{4}-/.test(changesSince) || Number.isNaN(since)) {
    throw invalidParameter('changes-since', changesSince, 'date-time');
  }
  return ({ updated }) => updated >= since;
}

function markerTest({ cloud, project }: NovaCall, marker: string): Test {
  const last = cloud.servers.get(marker);
  if (last?.project !== project || isInDownCell(cloud, last)) throw fault(400, `marker [${marker}] not found`);
  return ({ serial }) => serial < last.serial;
}

function nameTest(pattern: string): Test {
  if (pattern === '') throw invalidParameter('name', pattern, 'regex');
  try {
    const expression = new RegExp(pattern, 'i');
    return ({ name }) => expression.test(name);
  } catch {
    throw invalidParameter('name', pattern, 'regex');
  }
}
