// Rewrites the JSON Schema and the configuration reference. It reads dist/, so build first.
import { writeFileSync } from 'node:fs';
import { generatedFiles } from '../dist/config/reference.js';

for (const [path, text] of Object.entries(generatedFiles())) {
  writeFileSync(new URL(`../${path}`, import.meta.url), text);
}
