import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const x = [0, 1, 2, 3, 4].map((j) => instance.exports.coefficient(j));
console.log("x =", x);
// Working precision alone would leave an error near 1e-5 in the constant term.
x.forEach((value, j) => assert.ok(Math.abs(value - (j + 1)) < 1e-10));
