import { describe } from 'vitest';
import { killedTwice } from '../../support/resume.js';

describe('apply is killed', () => killedTwice('survives', 'dies'));
