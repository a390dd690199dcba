const [WIDTH, HEIGHT] = [720, 340];
const PLOT = { left: 56, right: WIDTH - 24, top: 44, bottom: HEIGHT - 48 };
/** Told apart by their dashes as well as their colours. */
const STROKES = [
  'stroke="#57606a" stroke-dasharray="7 4"',
  'stroke="#0969da"',
  'stroke="#bc4c00" stroke-dasharray="2 3"',
];

/** A step chart, as SVG. Each series holds the second at which each of its servers became ready. */
export function readyChart(title: string, series: Record<string, number[]>) {
  const all = Object.values(series);
  const [xTicks, yTicks] = [ticksTo(Math.max(...all.flat())), ticksTo(Math.max(...all.map(({ length }) => length)))];
  const x = (seconds: number) => Math.round(PLOT.left + ((PLOT.right - PLOT.left) * seconds) / xTicks.at(-1)!);
  const y = (count: number) => Math.round(PLOT.bottom - ((PLOT.bottom - PLOT.top) * count) / yTicks.at(-1)!);
  const text = (left: number, top: number, anchor: string, words: string | number) =>
    `<text x="${left}" y="${top}" text-anchor="${anchor}">${words}</text>`;

  const lines = Object.entries(series).flatMap(([name, seconds], index) => {
    const steps = seconds.toSorted((a, b) => a - b).map((second, count) => `H${x(second)}V${y(count + 1)}`);
    const line = (path: string) => `<path d="${path}" fill="none" stroke-width="2" ${STROKES[index]}/>`;
    const keyAt = PLOT.top + 18 + index * 20;
    return [
      line(`M${x(0)} ${y(0)}${steps.join('')}`),
      line(`M${PLOT.left + 12} ${keyAt}h28`),
      text(PLOT.left + 48, keyAt + 4, 'start', `${name}: ${Math.round(Math.max(...seconds))} s`),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" font-family="sans-serif" font-size="13">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(PLOT.left, 24, 'start', title),
    ...yTicks.map((count) => `<path d="M${PLOT.left} ${y(count)}H${PLOT.right}" stroke="#e6e8eb"/>`),
    ...yTicks.map((count) => text(PLOT.left - 8, y(count) + 4, 'end', count)),
    ...xTicks.map((second) => text(x(second), PLOT.bottom + 18, 'middle', second)),
    text((PLOT.left + PLOT.right) / 2, HEIGHT - 10, 'middle', 'Seconds from the first request'),
    ...lines,
    '</svg>\n',
  ].join('\n');
}

/** Round numbers from 0 to at least `most`. */
function ticksTo(most: number) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / 8)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => most / size <= 8)!;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}
