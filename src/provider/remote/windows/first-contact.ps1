$bytes = [Convert]::FromBase64String([Console]::In.ReadToEnd())
$given = [Text.Encoding]::UTF8.GetString($bytes) | ConvertFrom-Json

# The launch agent is what runs the boot script.
$agent = "$env:ProgramFiles/Amazon/EC2Launch/EC2Launch.exe"
if (Test-Path $agent) { & $agent status --block | Out-Null }

# Ansible needs PowerShell to be the shell of SSH.
$shell = (Get-Process -Id $PID).Path
New-ItemProperty -Path 'HKLM:\SOFTWARE\OpenSSH' -Name DefaultShell -Value $shell -Force | Out-Null

$file = "$env:ProgramData/ssh/administrators_authorized_keys"
$others = @(if (Test-Path $file) { Get-Content $file }) -notmatch ' mudeck-admin$'
Set-Content -Path $file -Value ($others + @($given.keys)) -Encoding Ascii
# OpenSSH ignores the file unless only the administrators and the system can open it.
icacls $file /inheritance:r /grant '*S-1-5-32-544:F' /grant '*S-1-5-18:F' | Out-Null

if ($given.name) {
    $password = [Net.NetworkCredential]::new('', [string]$given.password).SecurePassword
    if (Get-LocalUser | Where-Object Name -EQ $given.name) {
        Set-LocalUser -Name $given.name -Password $password
        Enable-LocalUser -Name $given.name
    } else {
        New-LocalUser -Name $given.name -Password $password | Out-Null
        Add-LocalGroupMember -SID 'S-1-5-32-544' -Member $given.name
    }
}
