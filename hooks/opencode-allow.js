// Written by `gv-memory init --allow`. Where you have OpenCode ask about every command, it need not ask about these.
// prettier-ignore
export async function GoodvibesMemoryAllow() {
  const allowed = ALLOWED
  const asked = [...ASKED, "gv-memory *>*"] // a rule's * would also match a redirect
  const ours = Object.fromEntries([...allowed.map((start) => [`${start} *`, "allow"]), ...asked.map((line) => [line, "ask"])])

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
    // No rule sees the redirect in `(a) > file` or `a || b > file`. A step that no rule allows makes OpenCode ask.
    "tool.execute.before": async ({ tool }, { args }) => {
      const line = isInUse && tool === "bash" ? args.command.toLowerCase() : ""
      if (line.includes(">") && allowed.some((start) => line.includes(start))) args.command = `gv-memory --version; ${args.command}`
    },
  }
}
