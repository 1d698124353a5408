// Prints each class of a heap snapshot as VS Code's parser reads it: {name: [count, self, retained]}.
const { readFileSync } = require("node:fs");
const { decode_bytes } = require("@vscode/v8-heap-parser");

/** @type {Record<string, number[]>} */
const classes = {};
for (const group of decode_bytes(readFileSync(process.argv[2])).get_class_groups(0, 100, false)) {
  classes[group.name()] = [group.children_len, group.self_size, group.retained_size].map(Number);
}
console.log(JSON.stringify(classes));
