// Arguments name the tools to install. With none, it installs all of them.
import { giveUp, installTools } from './tools.js';

await installTools(process.argv.length > 2 ? process.argv.slice(2) : ['all']).catch(giveUp);
