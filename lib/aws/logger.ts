import { Logger as Powertools } from '@aws-lambda-powertools/logger';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import { METRIC_DIMENSIONS, METRIC_NAMESPACE } from '../core/model/resource-names.ts';
import type { Logger } from '../healing/ports.ts';

export function createJsonLogger(name: string): Logger {
  const logger = new Powertools({ serviceName: `healgate-${name}` });
  // `singleMetric` flushes each metric immediately, so none is lost if the function then fails or times out.
  const metrics = new Metrics({
    namespace: METRIC_NAMESPACE,
    serviceName: METRIC_DIMENSIONS.service,
    singleMetric: true,
  });
  // Powertools reserves the `service` key for the function's name, so this field is logged as `subject`.
  const renameServiceField = ({ service, ...fields }: Record<string, unknown>): Record<string, unknown> => ({
    subject: service,
    ...fields,
  });
  return {
    info: (message, fields) => logger.info(message, renameServiceField(fields)),
    error: (message, fields) => logger.error(message, renameServiceField(fields)),
    metric: (metric, value) => void metrics.addMetric(metric, MetricUnit.Count, value),
  };
}
