const SECRET_VARIABLE = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL/i;
/** Anything shorter is a placeholder such as "none", and would be found in ordinary text. */
const SHORTEST_SECRET = 8;
const ADDRESS = /\b[a-z][\w+.-]*:\/\/\S+|\b\d{1,3}(\.\d{1,3}){3}(:\d+)?|\b(bearer\s+|sk-)\S+|\S*\*{3}\S*/gi;
const LONGEST_DETAIL = 300;

export interface Redactor {
  /** Without the server's key and address, should it repeat them. */
  reply(text: string): string;
  /** An error's text in one short line, also without any other address or anything that looks like a key. */
  detail(text: string): string;
}

function without(text: string, secrets: (string | undefined)[]): string {
  return secrets.reduce<string>((rest, secret) => (secret ? rest.replaceAll(secret, '[hidden]') : rest), text);
}

export function redactorOf(
  { url, headers }: { url?: string; headers: Record<string, string> },
  key: string | undefined,
  env: NodeJS.ProcessEnv,
): Redactor {
  const { host, hostname, searchParams }: Partial<URL> = url ? new URL(url) : {};
  const isLong = (secret: string | undefined): boolean => (secret?.length ?? 0) >= SHORTEST_SECRET;
  const variables = Object.entries(env).flatMap(([name, value]) => (SECRET_VARIABLE.test(name) ? [value] : []));
  const own = [key, url, host].filter(isLong);
  const all = [
    ...own,
    ...[...Object.values(headers), ...(searchParams?.values() ?? []), ...variables].filter(isLong),
    key,
    host,
    hostname,
  ];
  return {
    reply: (text) => without(text, own),
    detail: (text) =>
      without(text.replace(ADDRESS, '[hidden]'), all)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .slice(0, LONGEST_DETAIL)
        .replace(/[. ]+$/, ''),
  };
}
