import { OTHER_SEEDS, testSeeds } from '../generated/suite.js';

testSeeds(OTHER_SEEDS);
