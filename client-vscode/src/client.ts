/** Builds the language client for one run of the server. */

import { createInterface } from "node:readline";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  type Executable,
  type InitializeParams,
  LanguageClient,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { Following } from "./following";
import { DOCUMENTS } from "./languages";
import type { HeatParams, OfferParams, PageParams, StatusParams, StreamParams } from "./protocol";
import { linkToPreview } from "./rules";
import { serverSettings } from "./settings";
import { withoutLinks } from "./text";

const ONE_LINE = 48; // characters

export interface Listeners {
  status: (params: StatusParams) => void;
  stream: (params: StreamParams) => void;
  heat: (params: HeatParams) => void;
  page: (params: PageParams) => void;
  /** A code lens, a code action or an offer was chosen. */
  command: (command: string, argument: object) => Promise<unknown>;
  /** The server ended without being asked to. */
  closed: () => void;
}

class FalterClient extends LanguageClient {
  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { falter: true };
  }

  // The library forces notifications of its own on a failed start. The supervisor shows one.
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export function currentSettings(): Record<string, unknown> {
  return serverSettings(vscode.workspace.getConfiguration("falter"));
}

export function createClient(
  server: Executable,
  log: vscode.LogOutputChannel,
  on: Listeners,
): LanguageClient {
  // The server's ordinary log arrives on stderr, which the library would mark as errors.
  const toLog = (input: NodeJS.ReadableStream) => {
    createInterface(input).on("line", (line) => log.info(line));
  };
  const client = new FalterClient("falter", "Falter", server, {
    documentSelector: DOCUMENTS,
    outputChannel: log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    stdioOptions: { stdout: toLog, stderr: toLog },
    markdown: { isTrusted: false, supportHtml: false },
    initializationOptions: currentSettings,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        on.closed();
        return { action: CloseAction.DoNotRestart, message: "The server ended.", handled: true };
      },
    },
    middleware: {
      executeCommand: (command, args) => on.command(command, args[0] as object),
      handleDiagnostics: (uri, diagnostics, next) => {
        diagnostics.forEach(linkToPreview);
        next(uri, diagnostics);
      },
      workspace: {
        configuration: ({ items }) =>
          items.map(({ section }) => (section === "falter" ? currentSettings() : null)),
      },
    },
  });
  client.onNotification("falter/status", on.status);
  client.onNotification("falter/stream", on.stream);
  client.onNotification("falter/heat", on.heat);
  client.onNotification("falter/page", on.page);
  client.onNotification("falter/offer", ({ message, title, command, argument }: OfferParams) => {
    const place = new Following(argument);
    void vscode.window.showInformationMessage(withoutLinks(message), title).then((chosen) => {
      place.dispose();
      return chosen && on.command(command, place.target);
    });
  });
  client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
    const text = withoutLinks(message);
    // Without a button, a notification is cut off after one line.
    const buttons = text.length > ONE_LINE ? ["OK"] : [];
    if (type === MessageType.Error) void vscode.window.showErrorMessage(text, ...buttons);
    else if (type === MessageType.Warning) void vscode.window.showWarningMessage(text, ...buttons);
    else void vscode.window.showInformationMessage(text, ...buttons);
  });
  return client;
}
