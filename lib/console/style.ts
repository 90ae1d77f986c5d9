export const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0f766e"/><path d="M4 13h4l2.5-6 3 10 2.5-4h4" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>';

export const STYLE = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f4f6f8, #0e1319); --card: light-dark(#fff, #171e27); --line: light-dark(#dde3ea, #2b3644);
  --ink: light-dark(#17212d, #e6ecf3); --muted: light-dark(#536173, #9cabbd); --accent: light-dark(#0b6b63, #5fd4c4);
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
.good { --tone: light-dark(#14653a, #74dba0); --wash: light-dark(#dff4e7, #153425); }
.bad { --tone: light-dark(#ab1f2b, #ff9fa3); --wash: light-dark(#fde8e9, #3f1c22); }
.warn, .untrusted { --tone: light-dark(#7d4b00, #f5c56b); --wash: light-dark(#fdf1d6, #372b13); }
.info { --tone: light-dark(#1b53ad, #94bfff); --wash: light-dark(#e3edfd, #182d4c); }
.quiet { --tone: var(--muted); --wash: light-dark(#eaeef3, #232d3a); }

* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif; }
a { color: var(--accent); text-underline-offset: 3px; }
:focus-visible { outline: 3px solid var(--accent); outline-offset: 2px; }
h1 { margin: 0 0 16px; font-size: 27px; line-height: 1.25; letter-spacing: -.02em; }
h1 .badge { vertical-align: middle; letter-spacing: 0; }
h2 { margin: 0 0 12px; font-size: 16px; }
p { margin: 0 0 12px; }
code { font: .9em var(--mono); }
small, .muted, .lead, .crumbs, .clock, .who, dt { color: var(--muted); font-weight: 400; }
time { font-variant-numeric: tabular-nums; }

header { background: var(--card); border-bottom: 1px solid var(--line); }
.skip { position: absolute; top: -60px; left: 8px; padding: 8px; background: var(--card); }
.skip:focus { top: 8px; }
.bar, main { max-width: 1240px; margin: auto; padding: 0 24px; }
.bar { display: flex; flex-wrap: wrap; align-items: center; gap: 0 24px; }
.brand { display: flex; align-items: center; gap: 8px; font-size: 17px; font-weight: 700; }
.bar nav { display: flex; gap: 20px; }
.bar nav a { padding: 14px 0 12px; border-bottom: 2px solid transparent; color: var(--muted); text-decoration: none; }
.bar nav a[aria-current=page] { border-color: var(--accent); color: var(--ink); font-weight: 600; }
.who { margin-left: auto; font-size: 13px; }
.simulated { margin: 0; padding: 5px 16px; font-size: 13px; text-align: center;
  background: light-dark(#ede9fe, #2a2348); color: light-dark(#4c2c9c, #d0c4ff); }
main { padding-block: 20px 32px; }
.clock { float: right; margin: 0 0 4px 16px; font-size: 13px; }
.crumbs { margin-bottom: 4px; font-size: 13px; }
.lead { margin: -10px 0 16px; }

.card { margin-bottom: 16px; padding: 18px 20px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
.card > :last-child, .callout > :last-child { margin-bottom: 0; }
.columns { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 0 16px; }
.columns > div { display: flex; flex-direction: column; }
.columns > div > :last-child { flex: 1; }
.callout { clear: both; margin-bottom: 16px; padding: 12px 16px; background: var(--wash); border-left: 4px solid var(--tone); border-radius: 8px; }
.callout p { margin-bottom: 6px; }
.callout .badge { background: var(--card); }
.ask { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 8px 16px; }
.ask p { margin: 0; }
.badge { display: inline-block; padding: 1px 9px; border-radius: 99px; background: var(--wash); color: var(--tone);
  font-size: 12.5px; font-weight: 600; line-height: 1.6; white-space: nowrap; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(100px, 1fr)); gap: 10px; margin-bottom: 16px; }
.tile { padding: 10px 14px; background: var(--card); border: 1px solid var(--line); border-radius: 10px; color: var(--muted); text-decoration: none; }
.tile b { display: block; color: var(--tone); font-size: 26px; line-height: 1.2; }
.tile:hover, .tile[aria-current=true] { background: var(--wash); border-color: var(--tone); }

button, .button, input, select { padding: 7px 14px; background: var(--card); border: 1px solid light-dark(#8693a3, #66768a);
  border-radius: 7px; color: var(--ink); font: inherit; }
button, .button { display: inline-block; font-weight: 600; text-decoration: none; white-space: nowrap; cursor: pointer; }
button:hover, .button:hover { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
.primary { background: var(--accent); border-color: var(--accent); color: var(--card); }
input { min-width: 0; }
.tools, .pager { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 10px; margin-bottom: 12px; }
.pager { margin-top: 14px; }
.pager span { margin-right: auto; color: var(--muted); }
.answers { display: flex; flex-wrap: wrap; align-items: end; justify-content: space-between; gap: 16px; margin-bottom: 12px; }
.answers form + form { display: grid; grid-template-columns: 1fr auto; gap: 2px 8px; }
.answers label { grid-column: 1 / -1; font-size: 13px; }

table { width: 100%; border-collapse: collapse; }
th, td { padding: 9px 20px 9px 0; border-top: 1px solid var(--line); text-align: left; vertical-align: baseline; }
thead th { border: 0; color: var(--muted); font-size: 12px; letter-spacing: .05em; text-transform: uppercase; white-space: nowrap; }
.tight { white-space: nowrap; }
.wide { width: 55%; padding-right: 0; }
dl { margin: 0; }
dl div { display: grid; grid-template-columns: 124px 1fr; gap: 8px; padding: 7px 0; border-top: 1px solid var(--line); }
dd { margin: 0; }
.plain { margin: 0; padding: 0; list-style: none; }
.reasons { margin: 0 0 14px; padding-left: 20px; }
.reasons code { margin-left: 4px; color: var(--muted); }
.untrusted { margin: 10px 0; border: 1px dashed var(--tone); border-radius: 8px; overflow: hidden; }
.untrusted figcaption { padding: 3px 12px; background: var(--wash); color: var(--tone); font-size: 12.5px; }
.untrusted blockquote { margin: 0; padding: 8px 12px; font: 13px/1.5 var(--mono); }

.timeline { display: block; margin-bottom: 12px; overflow: visible; font-size: 12.5px; }
.timeline line { stroke: var(--line); stroke-dasharray: 2 4; }
.timeline text { fill: var(--tone, var(--muted)); font-weight: 600; }
.timeline .lane { font-size: 11px; letter-spacing: .06em; text-transform: uppercase; }
.timeline .tick { font-weight: 400; }
.band rect { fill: var(--wash); stroke: var(--card); stroke-width: 2; }
.mark circle { fill: var(--tone); stroke: var(--wash); stroke-width: 6; paint-order: stroke; }

@media (max-width: 860px) {
  .bar, main { padding-inline: 14px; }
  .bar { gap: 0 14px; }
  .bar nav { gap: 12px; }
  .who { font-size: 12px; }
  .card { padding: 14px; }
  .clock { float: none; margin-left: 0; }
  .columns { display: block; }
  thead { display: none; }
  tr { display: flex; flex-wrap: wrap; align-items: baseline; gap: 2px 12px; padding: 10px 0; border-top: 1px solid var(--line); }
  th, td { padding: 0; border: 0; }
  tbody th { flex: 1 1 60%; }
  td[data-label]::before { content: attr(data-label) " "; color: var(--muted); }
  .tight { white-space: normal; }
  .wide { width: 100%; }
}
`;
