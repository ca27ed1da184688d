appname: contract
dnszones:
- {name: contract.example.com, private: false}
certificates:
- {name: site, domain_name: www.contract.example.com}
