import { after, before, describe } from 'node:test';
import { accessTests } from './access.js';
import { appearanceTests } from './appearance.js';
import { curveTests } from './curves.js';
import { diagnosisTests } from './diagnosis.js';
import { start, stop } from './harness.js';
import { listTests } from './lists.js';
import { liveTests } from './live.js';
import { logTests } from './logs.js';
import { runTests } from './runs.js';
import { textTests } from './text.js';
import { valueTests } from './values.js';

describe('the dashboard', () => {
  before(start);
  after(stop);
  describe('values', valueTests);
  describe('runs', runTests);
  describe('curves', curveTests);
  describe('diagnosis', diagnosisTests);
  describe('lists', listTests);
  describe('live updates', liveTests);
  describe('logs', logTests);
  describe('text', textTests);
  describe('access', accessTests);
  describe('appearance', appearanceTests);
});
