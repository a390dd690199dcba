import { TerminalError } from '../../errors/errors.ts';
import type { Metadata } from '../../kubernetes/objects.ts';
import type { SecretData } from '../../kubernetes/secrets.ts';
import { decodeText, GARBLED } from '../../text/decode.ts';
import { scalarAsText } from '../../text/go-scalars.ts';
import { isObject, type Json } from '../../text/json.ts';
import { quoted } from '../../text/plain.ts';
import { fitUserData } from '../fit-user-data.ts';
import type { ProviderSpec } from './provider-spec.ts';

const FIELD_CHAIN = /^(\.[A-Za-z_]\w*)+$/;
const GO_SPACE = /[ \t\r\n]/;
const GO_WORDS =
  /^(if|else|end|range|with|define|template|block|index|printf|print|println|len|and|or|not|eq|ne|html|js|urlquery|call|slice)\b/;

/** The user data as Nova takes it. Errors give a line and a construct, never the text around it. */
export function renderUserData(secret: SecretData, source: string, metadata: Metadata, spec: ProviderSpec): string {
  const postprocessor = secret.optional('postprocessor');
  if (postprocessor) {
    throw new TerminalError(
      `${source}: postprocessor ${quoted(decodeText(postprocessor))} is not supported. Store its output instead.`,
    );
  }
  const bytes = secret.required('userData');
  // Latin-1 maps bytes to characters one to one, so compressed data passes through unharmed.
  const text = secret.optional('disableTemplating')
    ? bytes.toString('latin1')
    : render(asPlainUtf8(bytes).toString('latin1'), templateValues(metadata, spec), source);
  const compact = text.replace(/[\r\n]/g, '');
  const isBase64 = compact.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(compact);
  return fitUserData(isBase64 ? compact : Buffer.from(text, 'latin1').toString('base64'), source);
}

/** A byte-order mark hides `#cloud-config` and `#!` from the server. Data that is not text keeps its bytes. */
function asPlainUtf8(bytes: Buffer): Buffer {
  const text = decodeText(bytes);
  return text.includes(GARBLED) ? bytes : Buffer.from(text);
}

/** The part of Go's text/template that prints fields: `{{ .A.B }}`, with comments and `-` trim marks. */
function render(template: string, values: Json, source: string): string {
  let output = '';
  let position = 0;
  for (let open = template.indexOf('{{'); open >= 0; open = template.indexOf('{{', position)) {
    const refuse = (what: string): never => {
      const line = template.slice(0, open).split('\n').length;
      throw new TerminalError(
        `${source}: line ${line} of the template has ${what}. Only fields of .Machine and .MachineSpec can be used; add the key disableTemplating to send the text as it is.`,
      );
    };
    const close = template.indexOf('}}', open + 2);
    if (close < 0) refuse('a "{{" that is never closed');
    const inside = template.slice(open + 2, close);
    const [trimsLeft, trimsRight] = [/^-\s/.test(inside), /\s-$/.test(inside)];
    const action = inside.slice(Number(trimsLeft), inside.length - Number(trimsRight)).trim();

    const before = template.slice(position, open);
    output += trimsLeft ? withoutTrailingSpace(before) : before;
    if (!(action.startsWith('/*') && action.endsWith('*/'))) {
      if (!FIELD_CHAIN.test(action)) refuse(constructOf(action));
      const value = action
        .slice(1)
        .split('.')
        .reduce<unknown>(
          (parent, key) => (isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
          values,
        );
      if (value === undefined || typeof value === 'object')
        refuse(`${quoted(action)}, which is not a field with a single value`);
      output += Buffer.from(String(value)).toString('latin1');
    }
    position = close + 2;
    if (trimsRight) while (GO_SPACE.test(template[position] ?? '')) position++;
  }
  return output + template.slice(position);
}

/** Not `trimEnd`, which would also take 0xA0: the last byte of "à" in UTF-8. */
function withoutTrailingSpace(text: string): string {
  let end = text.length;
  while (GO_SPACE.test(text[end - 1] ?? '')) end--;
  return text.slice(0, end);
}

function constructOf(action: string): string {
  const word = GO_WORDS.exec(action)?.[1];
  if (word) return `the construct "${word}"`;
  if (action.includes('|')) return 'a pipeline';
  return action.startsWith('$') ? 'a variable' : 'a function call or literal';
}

/** Under Go's field names, with Go's zero values for what is unset. */
function templateValues(metadata: Metadata, spec: ProviderSpec): Json {
  const { name, namespace = '', uid, labels = {}, annotations = {} } = metadata;
  const ObjectMeta = { Name: name, Namespace: namespace, UID: uid, Labels: labels, Annotations: annotations };
  const reference = (ref?: { name?: string; namespace?: string }): Json => ({
    Name: ref?.name ?? '',
    Namespace: ref?.namespace ?? '',
  });
  const { rootVolume: root } = spec;
  const text = (value: unknown): unknown => scalarAsText(value ?? '');
  return {
    Token: '',
    Machine: { ...ObjectMeta, ObjectMeta },
    MachineSpec: {
      CloudName: spec.cloudName,
      CloudsSecret: reference(spec.cloudsSecret),
      UserDataSecret: reference(spec.userDataSecret),
      Flavor: spec.flavor,
      Image: text(spec.image),
      KeyName: text(spec.keyName),
      SshUserName: text(spec.sshUserName),
      AvailabilityZone: text(spec.availabilityZone),
      FloatingIP: text(spec.floatingIP),
      PrimarySubnet: text(spec.primarySubnet),
      ServerGroupID: text(spec.serverGroupID),
      ServerGroupName: text(spec.serverGroupName),
      ServerMetadata: spec.serverMetadata,
      Tags: `[${spec.tags.join(' ')}]`,
      Trunk: spec.trunk ?? false,
      ConfigDrive: spec.configDrive ?? false,
      RootVolume: root && {
        SourceUUID: text(root.sourceUUID),
        Size: root.diskSize ?? 0,
        VolumeType: text(root.volumeType),
        Zone: text(root.availabilityZone),
      },
    },
  };
}
