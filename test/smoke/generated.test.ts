import { SMOKE_SEEDS, testSeeds } from '../generated/suite.js';

testSeeds(SMOKE_SEEDS);
