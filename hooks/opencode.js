// Written by `gv-memory init`. OpenCode has no command hooks, so this passes its events to the hook.
// prettier-ignore
export async function GoodvibesMemory({ directory }) {
  const { execFile } = await import("node:child_process")
  const [python, ...options] = WORDS

  const ask = (payload) =>
    new Promise((resolve, reject) => {
      const child = execFile(python, options, { timeout: 10000 }, (error, stdout) => (error ? reject(error) : resolve(stdout)))
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ ...payload, directory }))
    })
      .then((stdout) => JSON.parse(stdout || "{}") ?? {})
      .catch(() => ({})) // the package has been removed
  const digests = new Map()
  const digest = (sessionID) => {
    const start = { type: "session.created", properties: { sessionID, callID: `${Date.now()}` } }
    if (!digests.has(sessionID)) digests.set(sessionID, ask(start))
    return digests.get(sessionID)
  }

  return {
    "chat.message": async (input, output) => {
      await digest(input.sessionID) // first, so that the prompt brings nothing that the digest has
      const { context } = await ask({ type: "chat.message", input, output })
      const last = output.parts?.at(-1)
      if (!context || !last) return
      const { id, sessionID, messageID } = last
      output.parts.push({ id: `${id}m`, sessionID, messageID, type: "text", text: context, synthetic: true })
    },
    "tool.execute.before": async (input, output) => {
      if (input.tool !== "bash") return
      const { denial } = await ask({ type: "tool.execute.before", input, output })
      if (denial) throw new Error(denial) // the model gets this in place of the command's result
    },
    "tool.execute.after": async (input, output) => {
      if (typeof output?.output !== "string") return // an MCP tool's result has no text to add to
      const { context } = await ask({ input, output })
      if (context) output.output += `\n\n${context}`
    },
    event: async ({ event }) => {
      const { part, sessionID } = event.properties ?? {}
      if (event.type === "session.compacted" || event.type === "session.deleted") digests.delete(sessionID)
      if (event.type === "message.part.updated" && part?.state?.status === "error") await ask(event)
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return
      const { context } = await digest(sessionID)
      // Each element becomes a system message, and some backends refuse a second one.
      if (context) output.system.push([...output.system.splice(-1), context].join("\n\n"))
    },
  }
}
