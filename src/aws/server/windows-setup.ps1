$ErrorActionPreference = 'Stop'
$account = Get-LocalUser | Where-Object SID -Like 'S-1-5-21-*-500'
if ($account.Name -cne $name) { Rename-LocalUser -SID $account.SID -NewName $name }

if (-not (Get-Service sshd -ErrorAction Ignore)) {
    Add-WindowsCapability -Online -Name 'OpenSSH.Server~~~~0.0.1.0' | Out-Null
}
if (-not (Test-Path 'HKLM:\SOFTWARE\OpenSSH')) { New-Item 'HKLM:\SOFTWARE\OpenSSH' | Out-Null }
$shell = "$env:SystemRoot\System32\WindowsPowerShell\v1.0\powershell.exe"
New-ItemProperty -Path 'HKLM:\SOFTWARE\OpenSSH' -Name DefaultShell -Value $shell -Force | Out-Null

$metadata = 'http://169.254.169.254/latest'
$lifetime = @{ 'X-aws-ec2-metadata-token-ttl-seconds' = '300' }
$token = @{ 'X-aws-ec2-metadata-token' = Invoke-RestMethod "$metadata/api/token" -Method Put -Headers $lifetime }
$key = Invoke-RestMethod "$metadata/meta-data/public-keys/0/openssh-key" -Headers $token
New-Item "$env:ProgramData/ssh" -ItemType Directory -Force | Out-Null
$file = "$env:ProgramData/ssh/administrators_authorized_keys"
$admins = @(if (Test-Path $file) { Get-Content $file }) -match ' mudeck-admin$'
Set-Content -Path $file -Value (@($key.Trim()) + $admins) -Encoding Ascii
icacls $file /inheritance:r /grant '*S-1-5-32-544:F' /grant '*S-1-5-18:F' | Out-Null

if (-not (Get-NetFirewallRule -Name mudeck-ssh -ErrorAction Ignore)) {
    New-NetFirewallRule -Name mudeck-ssh -DisplayName SSH -Protocol TCP -LocalPort 22 | Out-Null
}
Set-Service sshd -StartupType Automatic
Start-Service sshd
