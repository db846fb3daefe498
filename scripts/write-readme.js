import { readFileSync, writeFileSync } from 'node:fs';
import { refreshTable, TABLES } from './readme.js';

for (const file of Object.keys(TABLES)) writeFileSync(file, await refreshTable(file, readFileSync(file, 'utf8')));
