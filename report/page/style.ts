import { range } from '../../core/util/arrays.js';

export const HEAT_LEVELS = 10;

// The darkest shade stays light enough, in both schemes, for the ordinary text colour.
const heat = range(HEAT_LEVELS, 1)
  .map((level) => `.heat-${level} { background: color-mix(in srgb, var(--flip) ${level * 5.5}%, var(--card)); }`)
  .join('\n');

export const STYLE = `
:root {
  color-scheme: light;
  --page: #f7f7f5; --card: #fff; --ink: #1c1f24; --soft: #5b626d; --line: #e0e1e0;
  --flip: #c8401a; --blue: #2260c4; --good: #1b7748; --doubt: #8f6200; --warn: #fdf2d5;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    color-scheme: dark;
    --page: #131519; --card: #1c1f25; --ink: #e9ebee; --soft: #9ea6b2; --line: #323741;
    --flip: #ff8a60; --blue: #7cb0ff; --good: #62d097; --doubt: #e8bb4f; --warn: #3a3016;
  }
}
* { box-sizing: border-box; }
body {
  margin: 0 auto; max-width: 1080px; padding: 20px 28px 56px; background: var(--page); color: var(--ink);
  font: 15px/1.5 Inter, system-ui, sans-serif; overflow-wrap: break-word; print-color-adjust: exact;
}
h1 { font-size: 32px; line-height: 1.2; letter-spacing: -.02em; margin: 4px 0 6px; }
h2 { font-size: 22px; letter-spacing: -.01em; margin: 40px 0 4px; }
h3 { font-size: 16px; line-height: 1.35; margin: 0; }
p { margin: 0 0 12px; }
a { color: var(--blue); text-decoration: none; }
a:hover { text-decoration: underline; }
code, pre { font: 12.5px/1.5 ui-monospace, Menlo, Consolas, monospace; overflow-wrap: anywhere; }
pre { white-space: pre-wrap; margin: 8px 0 0; }
summary { cursor: pointer; color: var(--soft); font-size: 13px; }
.scroll + details { margin-top: 8px; }
footer { margin-top: 40px; }
.soft, .lead { color: var(--soft); }
.small { color: var(--soft); font-size: 13px; margin: 4px 0 8px; }
.eyebrow { color: var(--flip); font-size: 12px; font-weight: 600; letter-spacing: .08em; text-transform: uppercase; }
.contents { display: flex; flex-wrap: wrap; gap: 2px 18px; font-size: 14px; }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px 20px; margin: 14px 0; min-width: 0; }
.verdict { font-size: 17px; }
.verdict p { margin: 6px 0; }
.verdict p:first-child { font-weight: 600; }
.title { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: baseline; }
.title h1 { min-width: 0; }
.outcome { display: flex; gap: 4px 22px; align-items: center; margin: 8px 0 10px; padding: 12px 20px; border-left: 6px solid var(--tone); --tone: var(--soft); }
.outcome.pass { --tone: var(--good); } .outcome.fail { --tone: var(--flip); } .outcome.inconclusive { --tone: var(--doubt); }
.outcome b { flex: none; font-size: 24px; letter-spacing: -.02em; color: var(--tone); }
.outcome p { margin: 0; min-width: 0; }
.tested { font-size: 13px; line-height: 1.8; margin: 0; }
.tested .tag { white-space: normal; background: var(--card); }
.worst { padding-bottom: 8px; }
.worst .examples:not(.written) { grid-template-columns: repeat(auto-fit, minmax(min(100%, 240px), 1fr)); }
.worst .example img { height: 132px; object-fit: contain; object-position: left; }
.direction { color: var(--ink); font-weight: 600; }
.curves { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 290px), 1fr)); gap: 14px; margin: 14px 0; }
.curves .card { margin: 0; padding: 12px 16px; }
.sideways { display: none; }
.notice { background: var(--warn); border-radius: 8px; padding: 10px 14px; margin: 12px 0; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 14px; margin: 14px 0; }
.tiles .card { margin: 0; padding: 12px 20px; }
.tiles .small { margin: 0; }
.big { font-size: 26px; font-weight: 650; line-height: 1.25; letter-spacing: -.02em; }
.flip { color: var(--flip); } .good { color: var(--good); } .blue { color: var(--blue); }
.tag { border: 1px solid var(--line); border-radius: 99px; padding: 1px 9px; font-size: 12px; font-weight: 500; white-space: nowrap; color: var(--soft); }
.challenge > header { display: flex; gap: 4px 28px; justify-content: space-between; }
.challenge > header > :first-child { min-width: 0; }
.rate { flex: none; text-align: right; }
.rate .small { margin: 0; }
.examples { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 14px 20px; margin: 8px 0; }
.example { margin: 0; display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 3px; align-content: start; font-size: 13px; line-height: 1.3; break-inside: avoid; }
.example img { width: 100%; display: block; border-radius: 4px; }
img.coarse, .example img.coarse { image-rendering: pixelated; }
.examples.drawn, .worst .examples.drawn { grid-template-columns: repeat(auto-fill, minmax(min(100%, 460px), 1fr)); }
.worst .drawn .example img { height: auto; max-height: 260px; }
.examples.written { grid-template-columns: minmax(0, 1fr); }
.written .example { gap: 3px 12px; }
.fields { background: var(--page); border-radius: 4px; padding: 6px 10px; line-height: 1.45; overflow-wrap: anywhere; }
.fields p { margin: 2px 0; }
mark { background: color-mix(in srgb, var(--flip) 24%, transparent); color: inherit; border-radius: 3px; white-space: pre-wrap; }
.fields:first-child mark { background: color-mix(in srgb, var(--blue) 20%, transparent); }
.example figcaption { display: contents; }
.example small { display: block; color: var(--soft); font-size: 11.5px; font-weight: 400; }
.example b { font-weight: 600; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 330px), 1fr)); gap: 14px; margin: 14px 0; }
.pair > .card { margin: 0; }
.card .pair { gap: 14px 36px; margin: 0; }
.plot { display: block; width: 100%; max-width: 560px; height: auto; font: 12px Inter, system-ui, sans-serif; color: var(--soft); overflow: visible; }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; font-size: 13px; margin: 4px 0 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th { color: var(--soft); font-weight: 500; font-size: 12.5px; }
th, td { text-align: left; padding: 7px 14px 7px 0; }
td { border-top: 1px solid var(--line); }
td.figure, .nowrap { white-space: nowrap; }
td.words { min-width: 200px; }
.matrix th, .matrix td { text-align: center; padding: 4px 6px; }
.matrix td { width: 74px; border: 2px solid var(--card); background-clip: padding-box; }
.matrix th[scope=row], .matrix thead th:first-child { text-align: left; padding-left: 0; }
.matrix td.empty { background: var(--page); }
.maps { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 290px), 1fr)); gap: 10px 28px; font-size: 14px; }
.map td { background: var(--page); line-height: 1.2; white-space: nowrap; }
.map th { white-space: nowrap; }
.map small { display: block; color: var(--soft); font-size: 11px; }
.map td.above { background: color-mix(in srgb, var(--blue) 22%, var(--card)); }
.map td.below { background: color-mix(in srgb, var(--flip) 22%, var(--card)); }
.failure { border-top: 1px solid var(--line); padding: 7px 0; overflow-wrap: anywhere; }
.failure b { color: var(--ink); font-weight: 600; }
.failure .small { margin: 10px 0 0; }
.reply { border-left: 3px solid var(--flip); }
.bar { width: 150px; height: 14px; vertical-align: middle; margin-right: 10px; }
dl { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 3fr); gap: 6px 20px; margin: 0; font-size: 13.5px; }
dt { color: var(--soft); } dd { margin: 0; }
ul { margin: 0; padding-left: 20px; font-size: 14px; }
${heat}
@media screen and (max-width: 700px) {
  body { padding: 20px 14px 40px; }
  h1 { font-size: 25px; }
  .card, .tiles .card { padding: 12px 14px; }
  .verdict { font-size: 16px; }
  .big { font-size: 22px; }
  .challenge > header, .outcome { flex-direction: column; align-items: stretch; }
  .sideways { display: block; }
  .rate { text-align: left; }
  .examples { grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px; }
  .bar, .stacked thead, .stacked td:empty { display: none; }
  .stacked, .stacked tbody, .stacked tr { display: block; }
  .stacked tr { border-top: 1px solid var(--line); padding: 8px 0; }
  .stacked td { display: grid; grid-template-columns: 36% minmax(0, 1fr); gap: 10px; justify-items: start; align-items: baseline; border: 0; padding: 2px 0; min-width: 0; white-space: normal; overflow-wrap: anywhere; }
  .stacked td::before { content: attr(data-name); color: var(--soft); font-size: 12.5px; }
  .matrix { font-size: 12px; }
  .matrix th, .matrix td { padding: 4px 2px; }
  dl { grid-template-columns: minmax(0, 1fr); gap: 0; } dd { margin-bottom: 8px; }
}
@page { margin: 14mm; }
@media print {
  body { background: none; padding: 0; zoom: .75; max-width: none; }
  .contents, .challenge details { display: none; }
  .card:not(.long), tr { break-inside: avoid; }
  .long pre { columns: 2; }
  h2, .lead { break-after: avoid; }
  .scroll { overflow: visible; }
  td.figure { white-space: normal; }
  details::details-content { content-visibility: visible; }
}
`;
