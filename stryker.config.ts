export default {
  mutate: ['lib/{core,common}/**/*.ts'],
  plugins: ['./test/mutation/runner.ts'],
  testRunner: 'bundled',
  coverageAnalysis: 'perTest',
  ignorePatterns: ['dist', 'cdk.out', '.cache'],
  reporters: ['progress-append-only', 'clear-text', 'html', 'json'],
  clearTextReporter: { reportTests: false, reportMutants: false },
  thresholds: { high: 95, low: 95, break: 95 },
};
