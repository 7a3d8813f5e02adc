// Written by `gv-memory init`. OpenCode has no command hooks, so this passes its events to the hook.
import { execFile } from "node:child_process"

const COMMAND = "gv-memory-hook --client opencode"

export const GoodvibesMemory = async ({ directory }) => {
  const ask = (payload) =>
    new Promise((resolve) => {
      const child = execFile("sh", ["-c", COMMAND], { cwd: directory, timeout: 10000 }, (_error, stdout) => {
        try {
          resolve(JSON.parse(stdout).context)
        } catch {
          resolve("") // it had nothing to say, or is not installed
        }
      })
      child.stdin.on("error", () => {})
      child.stdin.end(JSON.stringify({ ...payload, directory }))
    })
  const digests = new Map()
  const unsaid = new Map() // a failed tool has no result to add to, so its advice waits for the next request

  return {
    "tool.execute.after": async (input, output) => {
      if (!["bash", "edit", "write", "apply_patch"].includes(input.tool)) return
      const text = await ask({ input, output })
      if (text) output.output += `\n\n${text}`
    },
    event: async ({ event }) => {
      const { part, sessionID } = event.properties ?? {}
      if (event.type === "session.compacted" || event.type === "session.deleted") digests.delete(sessionID)
      if (event.type === "message.part.updated" && part?.state?.status === "error")
        unsaid.set(part.sessionID, [...(unsaid.get(part.sessionID) ?? []), ask(event)])
    },
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (!sessionID) return
      if (!digests.has(sessionID)) digests.set(sessionID, ask({ type: "session.created", properties: { sessionID } }))
      const texts = [digests.get(sessionID), ...(unsaid.get(sessionID) ?? [])]
      unsaid.delete(sessionID)
      output.system.push(...(await Promise.all(texts)).filter(Boolean))
    },
  }
}
