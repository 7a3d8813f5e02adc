# Written by `gv-memory init`. This is hook.sh for PowerShell, and runs in the project's top folder.
param($client, $moment)
$ErrorActionPreference = 'SilentlyContinue'

# Where `init` found the package; then PATH; then where `init` found it in another worktree.
$places = @(
    { Join-Path (Get-Content -Encoding UTF8 .goodvibes/state/gv-memory/bin) gv-memory-hook },
    { 'gv-memory-hook' },
    { Join-Path (git config gv-memory.bin 2>$null) gv-memory-hook }
)
foreach ($place in $places) {
    try {
        $hook = & $place
        $global:LASTEXITCODE = 1
        # Cursor pipes the payload into the wired command, which keeps it in a variable. Other clients use stdin.
        $reply = if ($payload) { $payload | & $hook --client $client 2>$null } else { & $hook --client $client 2>$null }
    } catch { continue }
    if ($LASTEXITCODE -eq 0) {
        if ("$reply".StartsWith('{')) { "$reply" }
        return
    }
}

if (!$payload) { $null = [Console]::In.ReadToEnd() } # a client whose pipe breaks reports the hook as failed
if ($moment -ne 'start' -or $env:GV_MEMORY_HOOK -in 'off', 'quiet') { return }
$text = 'goodvibes-memory is not installed here, or cannot start. The project notes are plain JSON in .goodvibes/memory/.'
$nested = @{ hookEventName = 'SessionStart'; additionalContext = $text }
$reply = switch ($client) {
    copilot { @{ additionalContext = $text; hookSpecificOutput = $nested } }
    cursor { @{ additional_context = $text } }
    opencode { @{ context = $text } }
    default { @{ hookSpecificOutput = $nested } }
}
ConvertTo-Json -Compress $reply
