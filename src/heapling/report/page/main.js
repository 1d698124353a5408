// main.js: lists each run's figures.
"use strict";

for (const run of JSON.parse(document.getElementById("results").textContent)) {
  const lines = run.figures.map((figure) => `${figure.label}: ${figure.value} ${figure.unit}`);
  document.body.appendChild(document.createElement("pre")).append([run.name, ...lines].join("\n"));
}
