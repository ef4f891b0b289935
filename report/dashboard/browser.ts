/// <reference lib="dom" />
// The dashboard's one script. The pages work without it; it adds the keys and keeps live pages current.

const REFRESH_MS = 1500;

/** A link or a button lists the keys that press it in `aria-keyshortcuts`. */
function pressShortcut(event: KeyboardEvent): void {
  // A held key must not decide challenges that nobody has seen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = document.querySelector<HTMLElement>(`[aria-keyshortcuts~="${CSS.escape(event.key)}" i]`);
  if (!control) return;
  event.preventDefault();
  control.click();
}

function replaceKeepingFocus(main: Element, fresh: Element): void {
  const controls = (parent: Element): HTMLElement[] => [...parent.querySelectorAll<HTMLElement>('a, button')];
  const focused = controls(main).findIndex((control) => control.matches(':focus'));
  main.replaceWith(fresh);
  controls(fresh)[focused]?.focus({ preventScroll: true });
}

async function refresh(main: Element): Promise<void> {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html').querySelector('main');
  if (fresh && !fresh.isEqualNode(main)) replaceKeepingFocus(main, fresh);
}

async function keepCurrent(): Promise<void> {
  for (;;) {
    await new Promise((done) => setTimeout(done, REFRESH_MS));
    const main = document.querySelector('main[data-live]');
    if (!main) return;
    if (document.hidden) continue;
    const isCurrent = await refresh(main).then(
      () => true,
      () => false,
    );
    document.querySelector('#stale')?.toggleAttribute('hidden', isCurrent);
  }
}

document.addEventListener('keydown', pressShortcut);
await keepCurrent();
