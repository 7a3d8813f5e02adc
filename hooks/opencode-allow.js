// Written by `gv-memory init --allow`. Where you have OpenCode ask about every command, it need not ask about these.
// prettier-ignore
export async function GoodvibesMemoryAllow() {
  const allowed = WORDS
  const ours = Object.fromEntries(allowed.map((start) => [`${start} *`, "allow"]))

  const table = (rule) => (typeof rule === "string" ? { "*": rule } : { ...rule })
  // The last rule that matches wins. So ours stand right after "*", and all your other rules after ours.
  const withOurs = (rules, added) => {
    const rows = Object.entries(rules)
    rows.splice(Object.keys(rules).indexOf("*") + 1, 0, ...Object.entries(added).filter(([key]) => !(key in rules)))
    return Object.fromEntries(rows)
  }
  let isInUse = false
  return {
    config: async (config) => {
      const tools = table(config.permission)
      const bash = table(tools.bash)
      isInUse = (bash["*"] ?? table(tools["*"])["*"]) === "ask"
      if (isInUse) config.permission = { ...withOurs(tools, { bash }), bash: withOurs(bash, ours) }
    },
    // A rule's * would also allow a redirect. So such a line gets a step that no rule allows, and OpenCode asks.
    "tool.execute.before": async ({ tool }, { args }) => {
      const line = isInUse && tool === "bash" ? args.command.toLowerCase() : ""
      if (line.includes(">") && allowed.some((start) => line.includes(start.toLowerCase()))) args.command = `gv-memory --version; ${args.command}`
    },
  }
}
