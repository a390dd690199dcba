import { NoAnswer, type Transport } from './transport.ts';

/** A second line of defence for commands that promise to change nothing: only reads and logins get through. */
export function readOnly(transport: Transport): Transport {
  return {
    stream: (request) => transport.stream(request),
    send: (request) => {
      const harmless =
        request.method === 'GET' ||
        /\/(auth\/tokens|(self)?subjectaccessreviews|selfsubjectreviews)$/.test(request.url);
      return harmless ? transport.send(request) : Promise.reject(new NoAnswer('this command only reads', false));
    },
  };
}
