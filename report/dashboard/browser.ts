/// <reference lib="dom" />
// The dashboard's one script. The pages work without it; it adds the keys and keeps live pages current.

const REFRESH_MS = 1500;

/** A link or a button lists the keys that press it in `aria-keyshortcuts`. */
function pressShortcut(event: KeyboardEvent): void {
  // A held key must not decide challenges that nobody has seen.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = document.querySelector<HTMLElement>(`[aria-keyshortcuts~="${CSS.escape(event.key)}" i]`);
  if (!button) return;
  event.preventDefault();
  button.click();
}

/** Makes `shown` equal to `fresh` and keeps its nodes, so that a press, the focus and a selection survive. */
function update(shown: ChildNode, fresh: ChildNode): void {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName) shown.replaceWith(fresh);
  else if (shown instanceof Element && fresh instanceof Element) updateElement(shown, fresh);
  else shown.nodeValue = fresh.nodeValue;
}

function updateElement(shown: Element, fresh: Element): void {
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
  for (const node of before.slice(after.length)) node.remove();
  for (const [place, node] of after.entries()) {
    if (before[place]) update(before[place], node);
    else shown.append(node);
  }
}

async function refresh(main: Element): Promise<void> {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html').querySelector('main');
  // The page of an outage is shown like any other, and is live too.
  if (!fresh || !(response.ok || fresh.hasAttribute('data-live'))) throw new Error(response.statusText);
  // A button must not move or change its meaning while it is held down.
  if (!main.querySelector(':is(a, button):active')) update(main, fresh);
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
