<powershell>
Write-Output '<%= $mu.deploySSHKey %>'
</powershell>
