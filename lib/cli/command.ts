import { type Command, InvalidArgumentError } from 'commander';

/** 0: success. 1: negative result, such as a denial. A command that cannot run throws, which exits with 2. */
export type ExitCode = 0 | 1;

/** Imports a command's module. `runCommand` takes the positional arguments, then the options. */
export type CommandLoader = () => Promise<{ runCommand(...args: never[]): Promise<ExitCode> }>;

/** Returns a function that adds a subcommand to `parent`, and applies `addSharedOptions` to it. */
export function createCommandFactory(parent: Command, addSharedOptions = (command: Command): Command => command) {
  return (usage: string, summary: string, example: string, loadModule: CommandLoader): Command =>
    addSharedOptions(parent.command(usage))
      .description(summary)
      .addHelpText('after', `\nExample:\n  healgate ${example}`)
      .action(async (...args: unknown[]) => {
        process.exitCode = await (await loadModule()).runCommand(...(args as never[]));
      });
}

export function parseIntegerOption(text: string): number {
  if (!/^\d{1,10}$/.test(text)) throw new InvalidArgumentError('It must be an integer, 0 or greater.');
  return Number(text);
}

export function addAccountOptions(command: Command): Command {
  return command.option('--profile <name>', 'the AWS profile').option('--region <name>', "the gate's region");
}

export function addGateOptions(command: Command): Command {
  return addAccountOptions(command).option('--json', 'print the result as JSON');
}
