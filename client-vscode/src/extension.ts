/** Wires the parts together. What Falter knows about code lives in the server. */

import * as vscode from "vscode";
import type { Row } from "./candidates";
import { atCursor } from "./cursor";
import { openExample } from "./example";
import { HeatMap, toggleHeatMap } from "./heat";
import { Panel } from "./panel";
import type { Execute, Target } from "./protocol";
import { Review } from "./review";
import { showRule } from "./rules";
import { API_KEY, storeApiKey } from "./secrets";
import { confirmInstall } from "./setup";
import { Status } from "./status";
import { StreamView } from "./stream";
import { askForTrust, Supervisor } from "./supervisor";
import { awaited } from "./work";

let supervisor: Supervisor | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Falter", { log: true });
  const status = new Status();
  const stream = new StreamView();
  const heat = new HeatMap();
  const execute: Execute = awaited((command, argument) => server.execute(command, argument));
  const review = new Review(execute);
  const panel = new Panel(execute);
  const server: Supervisor = new Supervisor(context, log, status, {
    stream: (params) => stream.update(params),
    heat: (params) => heat.update(params),
    page: (params) => panel.show(params),
    command: (command, argument): Promise<unknown> => {
      if (command === "falter.regenerate") return review.regenerate(argument as Target);
      if (command === "falter.review") return review.unplaced(argument as Target);
      return execute(command, argument);
    },
    reset: () => {
      stream.clear();
      heat.clear();
      panel.dispose();
      void review.close();
    },
  });
  supervisor = server;

  // The language client registers the server's own commands, so these have other names.
  const commands: Record<string, (argument?: never) => unknown> = {
    generateAtCursor: () => atCursor((target) => execute("falter.generate", target)),
    regenerateAtCursor: () => atCursor((target) => review.regenerate(target)),
    regenerateWithHint: () => atCursor((target) => review.withHint(target)),
    checkAtCursor: () => atCursor((target) => execute("falter.check", target)),
    runAtCursor: () => atCursor((target) => execute("falter.check", { ...target, run: true })),
    checkFile: () => atCursor(({ uri }) => execute("falter.check", { uri })),
    stressAtCursor: () => atCursor((target) => execute("falter.stress", target)),
    inspectAtCursor: () => atCursor((target) => execute("falter.inspect", target)),
    showTrace: () => atCursor((target) => execute("falter.report", target)),
    stop: () => server.execute("falter.cancel"),
    applyCandidate: (row?: Row) => review.apply(row),
    nextCandidate: () => review.next(),
    compareCandidates: () => review.compare(),
    hintCandidates: () => review.withHint(),
    discardCandidates: () => review.discard(),
    toggleHeatMap,
    showRule,
    showLog: () => log.show(),
    restart: () => (vscode.workspace.isTrusted ? server.restart() : askForTrust()),
    install: async () => {
      if (!vscode.workspace.isTrusted) await askForTrust();
      else if (await confirmInstall()) await server.install();
    },
    storeApiKey: () => storeApiKey(context.secrets),
    clearApiKey: () => context.secrets.delete(API_KEY),
    openExample: () => openExample(context),
  };

  context.subscriptions.push(
    status,
    stream,
    heat,
    review,
    panel,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`falter.${name}`, run),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(async (event) => {
      if (event.affectsConfiguration("falter.serverPath")) await server.restart();
      else if (event.affectsConfiguration("falter")) await server.sendSettings();
    }),
    context.secrets.onDidChange(() => server.restart()),
    log,
  );
  void server.restart();
}

export function deactivate(): Promise<void> | undefined {
  return supervisor?.shutDown();
}
