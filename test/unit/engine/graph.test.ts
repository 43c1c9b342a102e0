import { expect, test } from 'vitest';
import { checkGraph } from '../../../src/engine/graph.js';

test.each(['needs', 'needsOne', 'after'])('a cycle through `%s` is refused', (kind) => {
  const steps = [
    { id: 'a', needs: ['b'] },
    { id: 'b', needs: ['c'] },
    { id: 'c', [kind]: ['a'] },
  ];
  expect(() => checkGraph(steps)).toThrow('Step a waits for itself.');
});

test('two steps of one id are refused', () => {
  expect(() => checkGraph([{ id: 'a' }, { id: 'a' }])).toThrow(/share an id/);
});

test('a diamond, and a need outside the plan, are fine', () => {
  const steps = [
    { id: 'a', needs: ['b', 'c'] },
    { id: 'b', needs: ['d'] },
    { id: 'c', needs: ['d'] },
    { id: 'd', needs: ['done-earlier'] },
  ];
  expect(() => checkGraph(steps)).not.toThrow();
});
