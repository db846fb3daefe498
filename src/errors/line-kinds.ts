// What a single line of a log is, judged without the lines around it.
import { ADDRESS } from '../support/address.js';

// Error: creating Resource Group "rg": unexpected status 403
const HEADER = /^\s*(Error|Warning):(?: (.*)|$)/s;
// Error: Process completed with exit code 1.
const RUNNER_ERROR =
  /^(?:Process comp|Terraform exited with code|The process '|command failed|Bash exited|exit status \d)/;
// Error creating Key Vault "kv": …
const OLD_HEADER = /^Error (?:[a-z]+ing|[A-Z][a-z]+ing)\b/;
// Error: Error applying plan: 2 error(s) occurred:
const OLD_LIST_HEADING =
  /^(?:Error:? )?(?:Error )?(?:applying plan|running plan|refreshing state)?:? ?(?:\d+ errors?(?:\(s\))? occurred:)?$/;
// * azurerm_subnet.app.0 (destroy): Error deleting Subnet "app"
const ADDRESSED = new RegExp(
  String.raw`^\s*([*-] )?(${ADDRESS}(?:\.\d+)?)(?: \((?:destroy|deposed)[^)]*\))?: (.*)`,
  'su',
);
// Still creating... [10s elapsed]
const PROGRESS =
  /^(?:Creating|Modifying|Destroying|Reading|Refreshing|Still|Provisioning|Importing|Preparing|Opening|Closing|Drift|Plan to|(?:Creation|Modifications|Destruction|Read|Import|Refresh) (?:complete|errored|prepared))/;
// azurerm_subnet.app
const RESOURCE_ADDRESS = /^(?:module\.|data\.|[a-z\d]+_\w+\.)/;
// module.network.provider.azurerm
const OLD_PROVIDER_ADDRESS = /(?:^|\.)provider\.[\w-]+$/;
// 2024-05-01T10:00:00.000Z [DEBUG] provider: starting plugin
// The provider begins some of its errors with a level too.
const DEBUG_LOG = /^(?!(?:\S+ )?Error: )(?:\S{1,40} ){0,2}\[(TRACE|DEBUG|INFO|WARN|ERROR)\] +(.*)/s;
// vertex "azurerm_subnet.app[\"a\"] (expand)" error: creating Subnet
const VERTEX_ERROR = /^vertex "(.{1,2000}?)(?: \([a-z ]+\))?" error: (.*)/s;
// provider.azurerm: Response contains error diagnostic: diagnostic_summary="creating Subnet"
const BEFORE_LOGGED_SUMMARY = /^.*?diagnostic_summary=|^.*/s;
// terraform_data.setup (local-exec): Error: no such table
const PROVISIONER_OUTPUT = /\((?:local|remote)-exec\):(.*)/s;
// local-exec provisioner error
const PROVISIONER_FAILURE = /-exec provisioner error|^Error running command/;
// Releasing state lock. This may take a few moments...
const AFTER_ERRORS =
  /^\s*(?:Releasing state lock|Terraform does not automatically rollback|ERRO\[|make: \*\*\*|Planning failed|(?:Terraform|OpenTofu) (?:used the|will perform|planned)|Plan: \d|Apply complete|Outputs:|Changes to Outputs|Initializing )/;
// Apply complete! Resources: 1 added, 0 changed, 0 destroyed.
const SUCCESS = /^\s*(?:Apply|Destroy) complete!/;
//       + location = "westeurope"
const PLAN_LINE = /^\s*(?:[-+~#]|<=|[-+]\/[-+]) |^\s{2,}[\w".-]+\s+= /;

/** The first line of an error or a warning. */
export interface Header {
  isWarning: boolean;
  summary: string;
}

export function readHeader(text: string): Header | undefined {
  const [, severity, summary = ''] = HEADER.exec(text) ?? [];
  return severity ? { isWarning: severity === 'Warning', summary } : undefined;
}

/** `address: message`, which is a progress line or an error of terraform 0.11. */
export interface AddressedLine {
  address: string;
  message: string;
  hasBullet: boolean;
  isProgress: boolean;
  isResource: boolean;
  isProvider: boolean;
}

export function readAddressedLine(text: string): AddressedLine | undefined {
  const [, bullet, address, message = ''] = ADDRESSED.exec(text) ?? [];
  if (!address) return undefined;
  return {
    address,
    message,
    hasBullet: bullet !== undefined,
    isProgress: PROGRESS.test(message),
    isResource: RESOURCE_ADDRESS.test(address),
    isProvider: OLD_PROVIDER_ADDRESS.test(address),
  };
}

/** The message of a TF_LOG line. It is empty unless the level is ERROR. */
export function readDebugLog(text: string): string | undefined {
  const [, level, message = ''] = DEBUG_LOG.exec(text) ?? [];
  if (!level) return undefined;
  return level === 'ERROR' ? message : '';
}

/** The copy of a reported error in a TF_LOG message, if it holds one. */
export function readLoggedError(message: string): { summary: string; address?: string } | undefined {
  const [, vertex, summary = ''] = VERTEX_ERROR.exec(message) ?? [];
  if (vertex) {
    const address = vertex.replace(/\\(["\\])/g, '$1');
    return { summary, address: address.includes('provider[') ? undefined : address };
  }
  return message.includes('error diagnostic') ? { summary: message.replace(BEFORE_LOGGED_SUMMARY, '') } : undefined;
}

/** What a provisioner's command printed, which terraform only passes on. */
export const readProvisionerOutput = (text: string): string | undefined => PROVISIONER_OUTPUT.exec(text)?.[1];

export const isProvisionerFailure = (summary: string): boolean => PROVISIONER_FAILURE.test(summary);
export const isRunnerError = (summary: string): boolean => RUNNER_ERROR.test(summary);
export const isOldHeader = (text: string): boolean => OLD_HEADER.test(text);
export const isOldListHeading = (text: string): boolean => OLD_LIST_HEADING.test(text);
export const comesAfterErrors = (text: string): boolean => AFTER_ERRORS.test(text);
export const isSuccess = (text: string): boolean => SUCCESS.test(text);
export const isPlanLine = (text: string): boolean => PLAN_LINE.test(text);
