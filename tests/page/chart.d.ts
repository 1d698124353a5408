// Chart.js as the page sees it: a global, from a script that comes before the page's own.
declare const Chart: typeof import("chart.js").Chart & {
  helpers: { drawPoint(pen: CanvasRenderingContext2D, look: object, x: number, y: number): void };
};
type LineChart = import("chart.js").Chart<"line">;
type LineDataset = import("chart.js").ChartDataset<"line">;
type LineOptions = import("chart.js").ChartOptions<"line">;
type LinePlugin = import("chart.js").Plugin<"line">;
type ChartScale = import("chart.js").Scale;
