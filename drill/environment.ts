/** The variables of this process, less those that would point aeb at another stack or store. */
export function neutralEnv(): NodeJS.ProcessEnv {
  const redirecting = /^(AEB_(?!CACHE|PYTHON)|TEMPORAL_|DATABASE_URL|npm_)/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !redirecting.test(name)));
}
