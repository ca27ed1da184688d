$archive = [Convert]::FromBase64String([Console]::In.ReadToEnd())

# The SSH server may have started before the client was put on the path.
$usual = 'C:\cinc-project\cinc\bin', 'C:\opscode\chef\bin'
$env:PATH = (@($env:PATH) + $usual) -join [IO.Path]::PathSeparator
$client = Get-Command cinc-client, chef-client -CommandType Application -ErrorAction Ignore |
    Select-Object -First 1
if (-not $client) { 'mudeck-chef-status 127'; exit 0 }

$repository = Join-Path ([IO.Path]::GetTempPath()) "mudeck-chef-$([Guid]::NewGuid())"
New-Item -ItemType Directory $repository | Out-Null
try {
    [IO.File]::WriteAllBytes("$repository/repository.tgz", $archive)
    tar -xzf "$repository/repository.tgz" -C $repository
    if ($LASTEXITCODE) { throw 'tar could not unpack the cookbooks' }
    $files = '--config', "$repository/client.rb", '--json-attributes', "$repository/node.json"
    & $client --local-mode --no-fork --no-color --force-formatter --format doc @files
    "`nmudeck-chef-status $LASTEXITCODE"
} finally {
    Remove-Item -Recurse -Force $repository
}
