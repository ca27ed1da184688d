# For each kind: a call that spoils it, and a call whose answer gains or loses the text `for` by that.
# `=/...` is a field of the object's record. Text instead of a map says why a kind cannot drift.
aws.route_table: &retagged
  spoil: [ec2:CreateTags, {Resources: [=/id], Tags: [{Key: Name, Value: spoilt}]}]
  look: [ec2:DescribeTags, {Filters: [{Name: resource-id, Values: [=/id]}]}]
  for: spoilt
aws.internet_gateway: *retagged
aws.nat_gateway: *retagged
aws.elastic_ip: *retagged
aws.security_group: *retagged
aws.key_pair:
  spoil: [ec2:DeleteKeyPair, {KeyName: =/name}]
  look: [ec2:DescribeKeyPairs, {}]
  for: =/name
aws.vpc:
  spoil: [ec2:ModifyVpcAttribute, {VpcId: =/id, EnableDnsHostnames: {Value: false}}]
  look: [ec2:DescribeVpcAttribute, {VpcId: =/id, Attribute: enableDnsHostnames}]
  for: '"Value":true'
aws.route:
  spoil: [ec2:DeleteRoute, {RouteTableId: =/want/table_id, DestinationCidrBlock: =/want/destination}]
  look: [ec2:DescribeRouteTables, {RouteTableIds: [=/want/table_id]}]
  for: =/want/target
aws.subnet:
  spoil: [ec2:DisassociateRouteTable, {AssociationId: =/outputs/_association}]
  look: [ec2:DescribeRouteTables, {RouteTableIds: [=/want/table_id]}]
  for: =/id
aws.security_rules:
  spoil: [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/want/group_id, IpPermissions: [{IpProtocol: tcp, FromPort: 22, ToPort: 22, IpRanges: [{CidrIp: 198.51.100.0/24}]}]}]
  look: [ec2:DescribeSecurityGroups, {GroupIds: [=/want/group_id]}]
  for: 198.51.100.0/24
aws.role:
  spoil: [iam:UpdateAssumeRolePolicy, {RoleName: =/id, PolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]}'}]
  look: [iam:GetRole, {RoleName: =/id}]
  for: lambda
aws.role_policies:
  spoil: [iam:DeleteRolePolicy, {RoleName: =/want/role, PolicyName: topics}]
  look: [iam:ListRolePolicies, {RoleName: =/want/role}]
  for: topics
aws.instance_profile:
  spoil: [iam:RemoveRoleFromInstanceProfile, {InstanceProfileName: =/id, RoleName: =/want/role}]
  look: [iam:GetInstanceProfile, {InstanceProfileName: =/id}]
  for: RoleName
aws.managed_policy:
  spoil: [iam:TagPolicy, {PolicyArn: =/id, Tags: [{Key: Name, Value: spoilt}]}]
  look: [iam:ListPolicyTags, {PolicyArn: =/id}]
  for: spoilt
aws.log_group:
  spoil: [logs:DeleteRetentionPolicy, {logGroupName: =/id}]
  look: [logs:DescribeLogGroups, {logGroupNamePrefix: =/id}]
  for: retentionInDays
aws.metric_filter:
  spoil: [logs:DeleteMetricFilter, {logGroupName: =/want/group, filterName: =/id}]
  look: [logs:DescribeMetricFilters, {logGroupName: =/want/group}]
  for: ERROR
aws.queue:
  spoil: [sqs:TagQueue, {QueueUrl: =/id, Tags: {Name: spoilt}}]
  look: [sqs:ListQueueTags, {QueueUrl: =/id}]
  for: spoilt
aws.queue_delivery:
  spoil: [sqs:SetQueueAttributes, {QueueUrl: =/want/url, Attributes: {Policy: ''}}]
  look: [sqs:GetQueueAttributes, {QueueUrl: =/want/url, AttributeNames: [Policy]}]
  for: =/want/topics/0
aws.instance:
  spoil: [ec2:StopInstances, {InstanceIds: [=/id]}]
  look: [ec2:DescribeInstances, {InstanceIds: [=/id]}]
  for: running
aws.address_attachment:
  spoil: [ec2:DisassociateAddress, {AssociationId: =/id}]
  look: [ec2:DescribeAddresses, {AllocationIds: [=/want/allocation_id]}]
  for: eipassoc
aws.snapshot: only a cleanup makes one, and nothing grooms it
aws.search_domain:
  spoil: [opensearch:UpdateDomainConfig, {DomainName: =/id, EBSOptions: {EBSEnabled: true, VolumeType: gp3, VolumeSize: 11}}]
  look: [opensearch:DescribeDomain, {DomainName: =/id}]
  for: '"VolumeSize":11'
aws.search_log_access:
  spoil: [logs:DeleteResourcePolicy, {policyName: mudeck-search-logs}]
  look: [logs:DescribeResourcePolicies, {}]
  for: =/id
aws.search_linked_role: it is the account's, and AWS keeps it while a domain uses it
aws.topic:
  spoil: [sns:TagResource, {ResourceArn: =/id, Tags: [{Key: Name, Value: spoilt}]}]
  look: [sns:ListTagsForResource, {ResourceArn: =/id}]
  for: spoilt
aws.subscription:
  spoil: [sns:Unsubscribe, {SubscriptionArn: =/id}]
  look: [sns:ListSubscriptionsByTopic, {TopicArn: =/want/topic}]
  for: =/want/endpoint
