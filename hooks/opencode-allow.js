// Written by `gv-memory init --allow`. The same rules in opencode.json would replace a user's own "bash": "ask".
// prettier-ignore
export async function GoodvibesMemoryAllow() {
  const commands = COMMANDS
  const table = (rule) => (typeof rule === "string" ? { "*": rule } : { ...rule })
  return {
    config: async (config) => {
      config.permission = table(config.permission)
      config.permission.bash = table(config.permission.bash)
      for (const command of commands) config.permission.bash[`${command} *`] ??= "allow"
    },
  }
}
