import { createRequire } from 'node:module';
import imported from 'greeter';

export const both = [imported, createRequire(import.meta.url)('greeter')];
