import { defineDiagnosis, type Diagnostic } from 'tf-heal';
import { isAzureType } from '../knowledge/signals.js';
import { asSentence, readAzureMessage } from './shared/azure-message.js';
import { join } from './shared/subjects.js';

// Without a resource type, these tell Azure's SDKs from another provider that also prints a status.
const AZURE_SDK =
  /unexpected status \d|autorest|Original Error:|the Azure API returned|\bCode ?= ?"|\bErrorCode=|ERROR CODE:|\bMicrosoft\.[A-Z]|\/subscriptions\//;

export default defineDiagnosis({
  id: 'azure-rejected',
  title: 'Azure answered with an error',
  permissions: [],
  isLastResort: true,

  recognise(diagnostic) {
    const { code, message, requestId } = readAzureMessage(diagnostic);
    const name = code === 'Unknown' ? undefined : code;
    if (!isFromAzure(diagnostic) || !(name ?? (diagnostic.status !== null && message))) return undefined;
    const isServiceFault = (diagnostic.status ?? 0) >= 500 || /internal|unexpected error/i.test(`${name} ${message}`);
    return {
      cause: join(
        asSentence([name ?? `Status ${diagnostic.status}`, message].filter(Boolean).join(': ')),
        requestId && `The request id is ${requestId}.`,
      ),
      next: isServiceFault
        ? 'Azure reports a fault of its own. Run again later, and if it stays, take this to Azure support.'
        : "Change what the message names. If it names nothing, the resource's activity log in Azure may say more.",
      facts: undefined,
    };
  },
});

const isFromAzure = ({ resourceType, text }: Diagnostic): boolean =>
  resourceType === null ? AZURE_SDK.test(text) : isAzureType(resourceType);
