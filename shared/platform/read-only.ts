import { type HttpRequest, NoAnswer, type Transport } from './transport.ts';

/** A login, a question about rights and a read of a console are POSTs that change nothing. */
export function onlyReads({ method, url, body }: HttpRequest): boolean {
  return (
    method === 'GET' ||
    /\/(auth\/tokens|(self)?subjectaccessreviews|selfsubjectreviews)$/.test(url) ||
    (url.endsWith('/action') && body?.startsWith('{"os-getConsoleOutput":') === true)
  );
}

/** A second line of defence for commands that promise to change nothing. */
export function readOnly(transport: Transport): Transport {
  return {
    stream: (request) => transport.stream(request),
    send: (request) =>
      onlyReads(request) ? transport.send(request) : Promise.reject(new NoAnswer('this command only reads', false)),
  };
}
