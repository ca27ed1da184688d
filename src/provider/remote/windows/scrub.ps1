$folder = "$env:ProgramData/ssh"
Get-ChildItem $folder |
    Where-Object Name -Match '^(ssh_host_|administrators_authorized_keys$)' |
    Remove-Item -Force

# A server that is made from the image must run its own first boot.
$agent = "$env:ProgramFiles/Amazon/EC2Launch/EC2Launch.exe"
if (Test-Path $agent) { & $agent reset | Out-Null }
