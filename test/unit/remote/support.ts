import fc from 'fast-check';

export const SEEDED = { seed: 20_240_611, numRuns: 150 };

// Were quoting to fail, the worst that these could spell is an `echo`.
const AWKWARD = [...`'"\\$\` \t\n\r*?[]{}()#~!%=;-é日😀\x01\x7f`, '\\n', '\\c', '\\0101', '%s', '$HOME', '$(echo x)'];

export const awkwardText = fc.string({ unit: fc.constantFrom(...AWKWARD, '@keelson@', 'echo', '7'), maxLength: 30 });
