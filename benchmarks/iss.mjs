// Times Interactive-Sudoku-Solver from its own source text to a verdict, in a warm process.
//
//     node iss.mjs PATH_OF_ITS_CHECKOUT REPEATS < records.jsonl
//
// Prints {"solutions", "seconds"} for each record: a count up to 2, and the CPU time of each run.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const SECONDS_TO_REPEAT = 2;

Object.assign(globalThis, { self: globalThis, VERSION_PARAM: '' });
const [folder, repeats] = process.argv.slice(2);
const open = (file) => import(pathToFileURL(resolve(folder, 'js', file)));
const { SimpleSolver } = await open('sandbox/simple_solver.js');
const { SudokuConstraint } = await open('sudoku_constraint.js');

const name = ([row, col]) => `R${row.toString(17)}C${col.toString(17)}`;
const clause = (...words) => `.${words.join('~')}`;

const PLAIN = {
  all_different: 'AllDifferent', diagonal: 'AllDifferent', window: 'AllDifferent',
  anti_knight: 'AntiKnight', anti_king: 'AntiKing', disjoint_groups: 'DisjointSets',
  thermo: 'Thermo', less_than: 'Thermo', arrow: 'Arrow', renban: 'Renban', zipper: 'Zipper',
  palindrome: 'Palindrome', between: 'Between', killer: 'Cage', little_killer: 'Sum',
  whisper: 'Whisper',
};
const RELATIONS = {
  difference: (a, b, value) => Math.abs(a - b) === value,
  ratio: (a, b, value) => a === value * b || b === value * a,
  sum: (a, b, value) => a + b === value,
};

function neighbours(size, exempt) {
  const skipped = new Set(exempt.map((pair) => pair.map(name).sort().join()));
  const pairs = [];
  for (let a = 1; a <= size; a++) {
    for (let b = 1; b < size; b++) pairs.push([[a, b], [a, b + 1]], [[b, a], [b + 1, a]]);
  }
  return pairs.map((pair) => pair.map(name)).filter((pair) => !skipped.has(pair.join()));
}

function outsideClue(type, [[row, col], [nextRow, nextCol]], value) {
  const line = row === nextRow ? `R${row}` : `C${col}`;
  const backwards = type !== 'Sandwich' && nextRow + nextCol < row + col;
  if (type === 'Sandwich') return clause(type, value, line);
  return backwards ? clause(type, line, '', value) : clause(type, line, value, '');
}

function translate({ kind, cells = [], value, values, exempt = [] }, size) {
  const names = cells.map(name);
  const digits = Array.from({ length: size }, (_, place) => place + 1);
  const only = (kept) => clause('', [names[0], ...kept].join('_'));
  const pair = (holds) => {
    const key = SudokuConstraint.Pair.fnToKey(holds, size);
    return (both) => clause('Pair', key, '_', ...both);
  };
  if (kind in PLAIN) return clause(PLAIN[kind], ...(value === undefined ? [] : [value]), ...names);
  switch (kind) {
    case 'odd': return only(digits.filter((digit) => digit % 2));
    case 'even': return only(digits.filter((digit) => digit % 2 === 0));
    case 'candidates': return only(values);
    case 'quadruple': return clause('Quad', names.sort()[0], ...values);
    case 'sandwich': return outsideClue('Sandwich', cells, value);
    case 'skyscraper': return outsideClue('Skyscraper', cells, value);
    case 'x_sum': return outsideClue('XSum', cells, value);
    case 'xv': return clause('Cage', value, ...names);
    case 'difference':
    case 'ratio': return pair((a, b) => RELATIONS[kind](a, b, value))(names);
    default: {
      const banned = RELATIONS[kind.replace('no_', '')];
      return neighbours(size, exempt).map(pair((a, b) => !banned(a, b, value))).join('');
    }
  }
}

function sourceOf({ size, regions, givens, constraints }) {
  const labels = (regions ?? []).flat();
  const layout = labels.map((label) => [...new Set(labels)].indexOf(label).toString(17)).join('');
  const height = Math.floor(Math.sqrt(size));
  const boxOf = (cell) => Math.floor(cell / size / height) * height + Math.floor(cell % size / size * height);
  const boxes = layout && layout === labels.map((_, cell) => boxOf(cell).toString(17)).join('');
  const clues = givens.flatMap((row, r) => row.map((v, c) => v && `${name([r + 1, c + 1])}_${v}`));
  return [
    clause('Shape', `${size}x${size}`),
    boxes ? '' : clause('NoBoxes') + (layout && clause('Jigsaw', layout)),
    ...clues.filter(Boolean).map((clue) => clause('', clue)),
    ...constraints.map((constraint) => translate(constraint, size)),
  ].join('');
}

const sources = readFileSync(0, 'utf8').trim().split('\n').map((line) => sourceOf(JSON.parse(line)));
const results = sources.map(() => ({ seconds: [] }));
for (let repeat = 0; repeat < repeats; repeat++) {
  results.forEach((result, place) => {
    if (result.seconds.reduce((sum, seconds) => sum + seconds, 0) >= SECONDS_TO_REPEAT) return;
    const start = process.cpuUsage();
    result.solutions = new SimpleSolver().countSolutions(sources[place], 2);
    const { user, system } = process.cpuUsage(start);
    result.seconds.push((user + system) / 1e6);
  });
}
for (const result of results) console.log(JSON.stringify(result));
