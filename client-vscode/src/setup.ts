/** Asks before installing the server, and shows the installation's progress. */

import * as vscode from "vscode";
import { installServer, takesCuda } from "./install";
import type { Host } from "./programs";

function cost(): string {
  const size = takesCuda() ? "3 GB, with CUDA's libraries" : "0.4 GB";
  return (
    "It goes in a Python environment of the extension's own. pip downloads PyTorch and the other " +
    `dependencies: about ${size}. Falter asks again before it downloads a model.`
  );
}

export async function offerInstall(reason: string): Promise<boolean> {
  const choice = await vscode.window.showWarningMessage(
    `${reason} Install it now? ${cost()}`,
    "Install",
    "Set Path",
  );
  if (choice === "Set Path") {
    await vscode.commands.executeCommand("workbench.action.openSettings", "falter.serverPath");
  }
  return choice === "Install";
}

export async function confirmInstall(): Promise<boolean> {
  const options = { modal: true, detail: cost() };
  return !!(await vscode.window.showInformationMessage(
    "Install Falter's server?",
    options,
    "Install",
  ));
}

/** Resolves quietly if the user cancels. */
export async function installWithProgress(
  host: Host,
  wheelFolder: string,
  shutdown: AbortSignal,
): Promise<void> {
  const location = vscode.ProgressLocation.Notification;
  await vscode.window.withProgress(
    { location, title: "Installing Falter", cancellable: true },
    async (progress, token) => {
      const cancel = new AbortController();
      token.onCancellationRequested(() => cancel.abort());
      const signal = AbortSignal.any([cancel.signal, shutdown]);
      try {
        await installServer(host, wheelFolder, signal, (message) => progress.report({ message }));
      } catch (error) {
        if (!signal.aborted) throw error;
        host.log("The installation was cancelled.");
      }
    },
  );
}
