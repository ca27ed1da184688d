# For each type: calls that make one by hand, calls that look at one, the fields that must be the same in
# its copy, and words that its basket must have. `=/2/…` is from the reply to the third call of the same list.
# `completed_by` has the calls that make what the basket asks for and the object lacks, when a `cloud_id` adopts it.
vpcs:
  make:
  - [ec2:CreateVpc, {CidrBlock: 10.7.0.0/16, TagSpecifications: [{ResourceType: vpc, Tags: [{Key: Name, Value: core}, {Key: team, Value: web}]}]}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.7.1.0/24, AvailabilityZone: us-east-1a}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.7.2.0/24, AvailabilityZone: us-east-1b}]
  - [ec2:CreateInternetGateway, {}]
  - [ec2:AttachInternetGateway, {VpcId: =/0/Vpc/VpcId, InternetGatewayId: =/3/InternetGateway/InternetGatewayId}]
  - [ec2:CreateRouteTable, {VpcId: =/0/Vpc/VpcId}]
  - [ec2:CreateRoute, {RouteTableId: =/5/RouteTable/RouteTableId, DestinationCidrBlock: 0.0.0.0/0, GatewayId: =/3/InternetGateway/InternetGatewayId}]
  - [ec2:AssociateRouteTable, {RouteTableId: =/5/RouteTable/RouteTableId, SubnetId: =/1/Subnet/SubnetId}]
  - [ec2:AllocateAddress, {Domain: vpc}]
  - [ec2:CreateNatGateway, {SubnetId: =/1/Subnet/SubnetId, AllocationId: =/8/AllocationId}]
  - [ec2:CreateRouteTable, {VpcId: =/0/Vpc/VpcId}]
  - [ec2:CreateRoute, {RouteTableId: =/10/RouteTable/RouteTableId, DestinationCidrBlock: 0.0.0.0/0, NatGatewayId: =/9/NatGateway/NatGatewayId}]
  - [ec2:AssociateRouteTable, {RouteTableId: =/10/RouteTable/RouteTableId, SubnetId: =/2/Subnet/SubnetId}]
  look:
  - [ec2:DescribeVpcs, {Filters: [{Name: "tag:team", Values: [web]}]}]
  - [ec2:DescribeSubnets, {Filters: &inside [{Name: vpc-id, Values: [=/0/Vpcs/0/VpcId]}]}]
  - [ec2:DescribeRouteTables, {Filters: *inside}]
  - [ec2:DescribeNatGateways, {Filter: *inside}]
  - [ec2:DescribeVpcAttribute, {VpcId: =/0/Vpcs/0/VpcId, Attribute: enableDnsHostnames}]
  same: CidrBlock AvailabilityZone MapPublicIpOnLaunch DestinationCidrBlock Main ConnectivityType EnableDnsHostnames
  says: ["name: core", '"#NAT"', "{key: team, value: web}"]
firewall_rules:
  make:
  - [ec2:CreateSecurityGroup, {GroupName: front, Description: by hand}]
  - [ec2:CreateSecurityGroup, {GroupName: back, Description: by hand}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/0/GroupId, IpPermissions: [{IpProtocol: tcp, FromPort: 443, ToPort: 443, IpRanges: [{CidrIp: 10.0.0.0/8, Description: office}]}]}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/1/GroupId, IpPermissions: [{IpProtocol: udp, FromPort: 8000, ToPort: 8099, UserIdGroupPairs: [{GroupId: =/0/GroupId}]}]}]
  look: [[ec2:DescribeSecurityGroups, {}]]
  same: IpProtocol FromPort ToPort IpRanges
  says: ["firewall_rules: [front]"]
roles:
  make:
  - [iam:CreateRole, {RoleName: reader, AssumeRolePolicyDocument: &lambda '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}]}'}]
  - [iam:PutRolePolicy, {RoleName: reader, PolicyName: read, PolicyDocument: &reading '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}'}]
  - [iam:AttachRolePolicy, {RoleName: reader, PolicyArn: "arn:aws:iam::aws:policy/ReadOnlyAccess"}]
  - [iam:CreatePolicy, {PolicyName: shared, PolicyDocument: *reading}]
  - [iam:AttachRolePolicy, {RoleName: reader, PolicyArn: =/3/Policy/Arn}]
  look:
  - [iam:ListRoles, {}]
  - [iam:GetRolePolicy, {RoleName: =/0/Roles/0/RoleName, PolicyName: read}]
  - [iam:ListPolicies, {Scope: Local}]
  same: Path Effect Action Resource Principal AttachmentCount
  says: ["ReadOnlyAccess", "bare_policies: true"]
logs:
  make:
  - [logs:CreateLogGroup, {logGroupName: /app/web}]
  - [logs:PutRetentionPolicy, {logGroupName: /app/web, retentionInDays: 30}]
  - [logs:PutMetricFilter, {logGroupName: /app/web, filterName: errors, filterPattern: "<%= ERROR %>", metricTransformations: [{metricName: Errors, metricNamespace: App, metricValue: "1"}]}]
  look: [[logs:DescribeLogGroups, {}], [logs:DescribeMetricFilters, {}]]
  same: retentionInDays filterName filterPattern metricTransformations
  says: ["name: app-web"]
msg_queues:
  make:
  - [sqs:CreateQueue, {QueueName: a-dead}]
  - [sqs:CreateQueue, {QueueName: jobs, Attributes: {DelaySeconds: "5", MaximumMessageSize: "2048", RedrivePolicy: '{"deadLetterTargetArn": "arn:aws:sqs:us-east-1:123456789012:a-dead", "maxReceiveCount": 3}'}}]
  look: [[sqs:ListQueues, {}], [sqs:GetQueueAttributes, {QueueUrl: =/0/QueueUrls/1, AttributeNames: [All]}]]
  same: DelaySeconds MaximumMessageSize VisibilityTimeout MessageRetentionPeriod
  says: ["failqueue: {name: a-dead, retries_before_fail: 3}"]
nosqldbs:
  make:
  - - dynamodb:CreateTable
    - TableName: orders
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: at, AttributeType: "N"}, {AttributeName: who, AttributeType: S}, {AttributeName: state, AttributeType: S}]
      KeySchema: [{AttributeName: who, KeyType: HASH}, {AttributeName: at, KeyType: RANGE}]
      GlobalSecondaryIndexes: [{IndexName: by-state, KeySchema: [{AttributeName: state, KeyType: HASH}], Projection: {ProjectionType: KEYS_ONLY}}]
  - [dynamodb:PutItem, {TableName: orders, Item: {who: {S: "007"}, at: {"N": "12345678901234567890123"}, paid: {BOOL: true}, code: {S: "true"}}}]
  flags: --rows
  look: [[dynamodb:ListTables, {}], [dynamodb:DescribeTable, {TableName: =/0/TableNames/0}], [dynamodb:Scan, {TableName: =/0/TableNames/0}]]
  same: KeySchema BillingMode IndexName Projection AttributeType Items
  says: ["billing_mode: on_demand"]
buckets:
  make:
  - [s3:CreateBucket, {Bucket: site}]
  - [s3:PutBucketVersioning, {Bucket: site, VersioningConfiguration: {Status: Enabled}}]
  - [s3:PutBucketCors, {Bucket: site, CORSConfiguration: {CORSRules: [{AllowedOrigins: ["https://example.com"], AllowedMethods: [PUT], AllowedHeaders: ["*"], MaxAgeSeconds: 60}]}}]
  - [s3:PutBucketPolicy, {Bucket: site, Policy: '{"Version": "2012-10-17", "Statement": [{"Sid": "audit", "Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::210987654321:root"}, "Action": "s3:GetObject", "Resource": "arn:aws:s3:::site/*"}]}'}]
  look: [[s3:ListBuckets, {}], [s3:GetBucketVersioning, &bucket {Bucket: =/0/Buckets/0/Name}], [s3:GetBucketCors, *bucket], [s3:GetBucketPolicy, *bucket]]
  same: Status AllowedOrigins AllowedMethods MaxAgeSeconds Sid Effect Action
  says: ['"#SELF"']
dnszones:
  make:
  - [route53:CreateHostedZone, {Name: example.test, CallerReference: by-hand}]
  - - route53:ChangeResourceRecordSets
    - HostedZoneId: =/0/HostedZone/Id
      ChangeBatch:
        Changes:
        - {Action: CREATE, ResourceRecordSet: {Name: www.example.test, Type: A, TTL: 60, ResourceRecords: [{Value: 192.0.2.1}, {Value: 192.0.2.2}]}}
        - {Action: CREATE, ResourceRecordSet: {Name: example.test, Type: TXT, TTL: 7200, ResourceRecords: [{Value: '"v=spf1 -all"'}]}}
  look: [[route53:ListHostedZones, {}], [route53:ListResourceRecordSets, {HostedZoneId: =/0/HostedZones/0/Id}]]
  same: PrivateZone Type TTL Value
  says: ["private: false", "name: www"]
loadbalancers:
  make:
  - [ec2:CreateVpc, {CidrBlock: 10.8.0.0/16}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.8.1.0/24, AvailabilityZone: us-east-1a}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.8.2.0/24, AvailabilityZone: us-east-1b}]
  - [ec2:CreateSecurityGroup, {GroupName: edge, Description: by hand, VpcId: =/0/Vpc/VpcId}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/3/GroupId, IpPermissions: [{IpProtocol: tcp, FromPort: 80, ToPort: 80, IpRanges: [{CidrIp: 10.0.0.0/8}]}]}]
  - [elbv2:CreateLoadBalancer, {Name: front, Scheme: internal, Subnets: [=/1/Subnet/SubnetId, =/2/Subnet/SubnetId], SecurityGroups: [=/3/GroupId]}]
  - [elbv2:CreateTargetGroup, {Name: app, Protocol: HTTP, Port: 8080, VpcId: =/0/Vpc/VpcId, HealthCheckPath: /health, HealthCheckPort: "8081", HealthCheckProtocol: HTTP, Matcher: {HttpCode: "204"}}]
  - [elbv2:CreateListener, {LoadBalancerArn: =/5/LoadBalancers/0/LoadBalancerArn, Protocol: HTTP, Port: 80, DefaultActions: [{Type: forward, TargetGroupArn: =/6/TargetGroups/0/TargetGroupArn}]}]
  - - elbv2:CreateRule
    - ListenerArn: =/7/Listeners/0/ListenerArn
      Priority: 5
      Conditions: [{Field: path-pattern, Values: [/old/*]}]
      Actions: [{Type: redirect, RedirectConfig: {Protocol: HTTPS, Port: "443", Host: "#{host}", Path: /new, Query: "#{query}", StatusCode: HTTP_302}}]
  - [elb:CreateLoadBalancer, {LoadBalancerName: old, Scheme: internal, Subnets: [=/1/Subnet/SubnetId], Listeners: [{Protocol: TCP, LoadBalancerPort: 25, InstanceProtocol: TCP, InstancePort: 2525}]}]
  look:
  - [elbv2:DescribeLoadBalancers, {}]
  - [elbv2:DescribeTargetGroups, {}]
  - [elbv2:DescribeListeners, {LoadBalancerArn: =/0/LoadBalancers/0/LoadBalancerArn}]
  - [elbv2:DescribeRules, {ListenerArn: =/2/Listeners/0/ListenerArn}]
  - [elb:DescribeLoadBalancers, {}]
  same: Scheme ZoneName Port HealthCheckPath HealthCheckPort Matcher HealthyThresholdCount Priority RedirectConfig InstancePort LoadBalancerPort
  completed_by: ec2:CreateSecurityGroup elasticloadbalancing:ApplySecurityGroupsToLoadBalancer
  says: ["classic: true", "ingress_rules:"]
servers:
  make:
  - [ssm:GetParameter, {Name: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64}]
  - [ec2:CreateVpc, {CidrBlock: 10.9.0.0/16}]
  - [ec2:CreateSubnet, {VpcId: =/1/Vpc/VpcId, CidrBlock: 10.9.1.0/24, AvailabilityZone: us-east-1b}]
  - [ec2:CreateSecurityGroup, {GroupName: only-web, Description: by hand, VpcId: =/1/Vpc/VpcId}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/3/GroupId, IpPermissions: [{IpProtocol: tcp, FromPort: 8080, ToPort: 8080, IpRanges: [{CidrIp: 10.9.0.0/16}]}]}]
  - - ec2:RunInstances
    - &launch
      ImageId: =/0/Parameter/Value
      InstanceType: t3.small
      MinCount: 1
      MaxCount: 1
      NetworkInterfaces: [{DeviceIndex: 0, SubnetId: =/2/Subnet/SubnetId, Groups: [=/3/GroupId]}]
      UserData: "#!/bin/sh\necho by hand\n"
      BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 30, VolumeType: gp2}}]
      TagSpecifications: [{ResourceType: instance, Tags: [{Key: Name, Value: web}]}]
  look:
  - [ec2:DescribeInstances, {}]
  - [ec2:DescribeInstanceAttribute, {InstanceId: =/0/Reservations/0/Instances/0/InstanceId, Attribute: userData}]
  - [ec2:DescribeSecurityGroups, {GroupIds: [=/0/Reservations/0/Instances/0/NetworkInterfaces/0/Groups/0/GroupId]}]
  - [ec2:DescribeVolumes, {Filters: [{Name: attachment.device, Values: [/dev/xvda]}]}]
  same: InstanceType AvailabilityZone UserData IpPermissions Size VolumeType
  says: ["ingress_rules: [{port: 8080, hosts: [10.9.0.0/16]}]"]
server_pools:
  make:
  - [ssm:GetParameter, {Name: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64}]
  - [ec2:CreateVpc, {CidrBlock: 10.9.0.0/16}]
  - [ec2:CreateSubnet, {VpcId: =/1/Vpc/VpcId, CidrBlock: 10.9.1.0/24, AvailabilityZone: us-east-1b}]
  - [ec2:CreateSecurityGroup, {GroupName: only-web, Description: by hand, VpcId: =/1/Vpc/VpcId}]
  - - ec2:CreateLaunchTemplate
    - LaunchTemplateName: web-launch
      LaunchTemplateData: {ImageId: =/0/Parameter/Value, InstanceType: t3.small, SecurityGroupIds: [=/3/GroupId]}
  - - autoscaling:CreateAutoScalingGroup
    - AutoScalingGroupName: web
      LaunchTemplate: {LaunchTemplateName: web-launch, Version: $Latest}
      MinSize: 1
      MaxSize: 3
      DefaultCooldown: 120
      VPCZoneIdentifier: =/2/Subnet/SubnetId
  - [autoscaling:PutScalingPolicy, {AutoScalingGroupName: web, PolicyName: up, AdjustmentType: ChangeInCapacity, ScalingAdjustment: 2}]
  - [autoscaling:PutScheduledUpdateGroupAction, {AutoScalingGroupName: web, ScheduledActionName: night, Recurrence: 0 22 * * *, MaxSize: 2}]
  look: [[autoscaling:DescribeAutoScalingGroups, {}], [autoscaling:DescribePolicies, {}], [autoscaling:DescribeScheduledActions, {}]]
  same: MinSize MaxSize DefaultCooldown InstanceType ScalingAdjustment Recurrence
  completed_by: ec2:CreateSecurityGroup ec2:CreateLaunchTemplateVersion ec2:ModifyLaunchTemplate
  says: ["action_name: night"]
databases:
  make:
  - [rds:CreateDBParameterGroup, {DBParameterGroupName: tuned, DBParameterGroupFamily: postgres16, Description: by hand}]
  - [rds:ModifyDBParameterGroup, {DBParameterGroupName: tuned, Parameters: [{ParameterName: work_mem, ParameterValue: "8192", ApplyMethod: immediate}]}]
  - [ec2:CreateSecurityGroup, {GroupName: only-orders, Description: by hand}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/2/GroupId, IpPermissions: [{IpProtocol: tcp, FromPort: 5432, ToPort: 5432, IpRanges: [{CidrIp: 10.0.0.0/8}]}]}]
  - - rds:CreateDBInstance
    - DBInstanceIdentifier: orders
      Engine: postgres
      EngineVersion: "16.9"
      DBInstanceClass: db.t4g.small
      AllocatedStorage: 50
      MasterUsername: owner
      MasterUserPassword: made-by-hand
      DBName: shop
      DBParameterGroupName: tuned
      PubliclyAccessible: false
      VpcSecurityGroupIds: [=/2/GroupId]
  look: [[rds:DescribeDBInstances, {}]]
  same: Engine EngineVersion DBInstanceClass AllocatedStorage MasterUsername DBName StorageEncrypted BackupRetentionPeriod
  says: [work_mem]
cache_clusters:
  make:
  - [elasticache:CreateReplicationGroup, {ReplicationGroupId: hot, ReplicationGroupDescription: by hand, Engine: valkey, CacheNodeType: cache.t4g.small, NumCacheClusters: 2, AutomaticFailoverEnabled: true}]
  - [elasticache:CreateCacheCluster, {CacheClusterId: pages, Engine: memcached, CacheNodeType: cache.t4g.micro, NumCacheNodes: 3}]
  look: [[elasticache:DescribeCacheClusters, {}]]
  same: Engine EngineVersion CacheNodeType NumCacheNodes TransitEncryptionEnabled
storage_pools:
  make:
  - [ec2:CreateVpc, {CidrBlock: 10.5.0.0/16}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.5.1.0/24, AvailabilityZone: us-east-1a}]
  - [ec2:CreateSecurityGroup, {GroupName: only-media, Description: by hand, VpcId: =/0/Vpc/VpcId}]
  - [efs:CreateFileSystem, {CreationToken: media, Encrypted: false, Backup: true, Tags: [{Key: Name, Value: media}]}]
  - [efs:CreateMountTarget, {FileSystemId: =/3/FileSystemId, SubnetId: =/1/Subnet/SubnetId, SecurityGroups: [=/2/GroupId]}]
  look: [[efs:DescribeFileSystems, {}]]
  same: Encrypted PerformanceMode ThroughputMode NumberOfMountTargets
  says: ["backups: true"]
certificates:
  make: [[acm:RequestCertificate, {DomainName: shop.example.org, ValidationMethod: DNS, SubjectAlternativeNames: [www.example.org]}]]
  look: [[acm:ListCertificates, {}]]
  same: DomainName
  says: [www.example.org]
search_domains:
  make:
  - [ec2:CreateVpc, {CidrBlock: 10.6.0.0/16}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.6.1.0/24, AvailabilityZone: us-east-1a}]
  - [logs:CreateLogGroup, {logGroupName: slow}]
  - [logs:PutRetentionPolicy, {logGroupName: slow, retentionInDays: 30}]
  - - opensearch:CreateDomain
    - DomainName: catalog
      EngineVersion: OpenSearch_2.17
      ClusterConfig: {InstanceType: t3.medium.search, InstanceCount: 2}
      EBSOptions: {EBSEnabled: true, VolumeType: gp2, VolumeSize: 35}
      VPCOptions: {SubnetIds: [=/1/Subnet/SubnetId]}
      AccessPolicies: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::123456789012:root"}, "Action": "es:ESHttpGet", "Resource": "arn:aws:es:us-east-1:123456789012:domain/catalog/*"}]}'
      CognitoOptions: {Enabled: true, UserPoolId: eu-west-1_AbC123, IdentityPoolId: "eu-west-1:0a0a-1b1b", RoleArn: "arn:aws:iam::123456789012:role/cognito"}
      LogPublishingOptions:
        SEARCH_SLOW_LOGS: &slow {Enabled: true, CloudWatchLogsLogGroupArn: "arn:aws:logs:us-east-1:123456789012:log-group:slow"}
        INDEX_SLOW_LOGS: *slow
  look: [[opensearch:ListDomainNames, {}], [opensearch:DescribeDomain, {DomainName: =/0/DomainNames/0/DomainName}]]
  same: EngineVersion InstanceType InstanceCount VolumeType VolumeSize CognitoOptions Effect Action
  completed_by: iam:CreateServiceLinkedRole logs:PutResourcePolicy ec2:CreateSecurityGroup
  says: ["slow_logs: slow", "cognito:", "subnet_name:"]
notifiers:
  make:
  - [sns:CreateTopic, {Name: news, Attributes: {DisplayName: Shop news}}]
  - [sqs:CreateQueue, {QueueName: inbox}]
  - [sns:Subscribe, {TopicArn: =/0/TopicArn, Protocol: sqs, Endpoint: "arn:aws:sqs:us-east-1:123456789012:inbox"}]
  - [sns:Subscribe, {TopicArn: =/0/TopicArn, Protocol: sqs, Endpoint: "arn:aws:sqs:eu-west-1:210987654321:theirs"}]
  look: [[sns:ListSubscriptions, {}]]
  same: Protocol
  completed_by: sqs:SetQueueAttributes
  says: ["name: Shop-news", 'display_name: "Shop news"', "{name: inbox, type: msg_queues}", 'habitat: "210987654321"']
collections:
  make:
  - [cloudformation:CreateStack, {StackName: legacy, Parameters: [{ParameterKey: Size, ParameterValue: "7"}], TemplateBody: '{"Parameters": {"Size": {"Type": "String"}}, "Resources": {"Inbox": {"Type": "AWS::SQS::Queue"}}, "Outputs": {"Size": {"Value": {"Ref": "Size"}}}}'}]
  flags: --types collections
  look: [[cloudformation:DescribeStacks, {}], [cloudformation:GetTemplate, {StackName: =/0/Stacks/0/StackName}]]
  same: Parameters Outputs TemplateBody
  says: ["template_file: mu-files/collection-legacy.json"]
functions:
  make:
  - [iam:CreateRole, {RoleName: runner, AssumeRolePolicyDocument: *lambda}]
  - [sqs:CreateQueue, {QueueName: jobs}]
  - [lambda:CreateFunction, {FunctionName: worker, Runtime: python3.13, Handler: app.run, MemorySize: 256, Role: =/0/Role/Arn, Code: {Files: {app.py: "def run(*_): pass"}}, Environment: {Variables: {QUEUE: jobs, MODE: fast}}}]
  - [lambda:CreateEventSourceMapping, {FunctionName: worker, EventSourceArn: "arn:aws:sqs:us-east-1:123456789012:jobs"}]
  look: [[lambda:ListFunctions, {}], [lambda:ListEventSourceMappings, {}]]
  same: Runtime Handler MemorySize Timeout CodeSha256 MODE BatchSize
  completed_by: logs:CreateLogGroup logs:PutRetentionPolicy
  says: ['"{{msg_queue/jobs}}"', "role: runner", "{name: jobs, service: sqs}"]
container_clusters:
  make:
  - [ec2:CreateVpc, {CidrBlock: 10.4.0.0/16}]
  - [ec2:CreateSubnet, {VpcId: =/0/Vpc/VpcId, CidrBlock: 10.4.1.0/24, AvailabilityZone: us-east-1a}]
  - [ec2:CreateSecurityGroup, {GroupName: only-tasks, Description: by hand, VpcId: =/0/Vpc/VpcId}]
  - [ec2:CreateSecurityGroup, {GroupName: edge, Description: by hand, VpcId: =/0/Vpc/VpcId}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/2/GroupId, IpPermissions: [{IpProtocol: tcp, FromPort: 8080, ToPort: 8080, UserIdGroupPairs: [{GroupId: =/3/GroupId}]}]}]
  - [ec2:AuthorizeSecurityGroupIngress, {GroupId: =/3/GroupId, IpPermissions: [{IpProtocol: tcp, FromPort: 80, ToPort: 80, IpRanges: [{CidrIp: 10.0.0.0/8}]}]}]
  - [elbv2:CreateLoadBalancer, {Name: front, Type: network, Scheme: internal, Subnets: [=/1/Subnet/SubnetId], SecurityGroups: [=/3/GroupId]}]
  - [elbv2:CreateTargetGroup, {Name: app, Protocol: TCP, Port: 80, TargetType: ip, VpcId: =/0/Vpc/VpcId}]
  - [elbv2:CreateListener, {LoadBalancerArn: =/6/LoadBalancers/0/LoadBalancerArn, Protocol: TCP, Port: 80, DefaultActions: [{Type: forward, TargetGroupArn: =/7/TargetGroups/0/TargetGroupArn}]}]
  - [iam:CreateRole, {RoleName: starter, AssumeRolePolicyDocument: *lambda}]
  - [ecs:CreateCluster, {clusterName: shop}]
  - - ecs:RegisterTaskDefinition
    - family: checkout-task
      networkMode: awsvpc
      requiresCompatibilities: [FARGATE]
      cpu: "512"
      memory: "1024"
      containerDefinitions:
      - {name: app, image: "registry.example/checkout:7", portMappings: [{containerPort: 8080}], environment: [{name: MODE, value: fast}]}
  - - ecs:CreateService
    - cluster: shop
      serviceName: checkout
      taskDefinition: checkout-task
      launchType: FARGATE
      desiredCount: 3
      networkConfiguration: {awsvpcConfiguration: {subnets: [=/1/Subnet/SubnetId], securityGroups: [=/2/GroupId]}}
      loadBalancers: [{targetGroupArn: =/7/TargetGroups/0/TargetGroupArn, containerName: app, containerPort: 8080}]
  - [events:PutRule, {Name: hourly, ScheduleExpression: rate(1 hour)}]
  - - events:PutTargets
    - Rule: hourly
      Targets:
      - Id: run
        Arn: =/10/cluster/clusterArn
        RoleArn: =/9/Role/Arn
        EcsParameters:
          TaskDefinitionArn: =/11/taskDefinition/taskDefinitionArn
          LaunchType: FARGATE
          NetworkConfiguration: {awsvpcConfiguration: {Subnets: [=/1/Subnet/SubnetId], SecurityGroups: [=/2/GroupId]}}
  look:
  - [ecs:ListTaskDefinitions, {}]
  - [ecs:DescribeTaskDefinition, {taskDefinition: =/0/taskDefinitionArns/0}]
  same: image cpu memory containerPort environment
  says: ["registry.example/checkout:7", "count: 3", "targetgroup: app", "TCP:traffic-port", "type: container_cluster"]
jobs:
  make:
  - [sqs:CreateQueue, {QueueName: reports}]
  - [events:PutRule, {Name: weekly, ScheduleExpression: "cron(0 6 ? * MON *)", State: DISABLED, Description: by hand}]
  - [events:PutTargets, {Rule: weekly, Targets: [{Id: first, Arn: "arn:aws:sqs:us-east-1:123456789012:reports", Input: '{"kind":"weekly"}'}]}]
  look: [[events:ListRules, {}]]
  same: ScheduleExpression State Description
  completed_by: sqs:SetQueueAttributes
  says: ["cron(0 6 ? * MON *)"]
cdns:
  make:
  - - cloudfront:CreateDistribution
    - DistributionConfig:
        CallerReference: by-hand
        Comment: shop
        Enabled: true
        PriceClass: PriceClass_200
        DefaultRootObject: home.html
        Origins: {Quantity: 1, Items: [{Id: web, DomainName: origin.example.org, CustomOriginConfig: {HTTPPort: 80, HTTPSPort: 443, OriginProtocolPolicy: https-only, OriginSslProtocols: {Quantity: 1, Items: [TLSv1.2]}}}]}
        DefaultCacheBehavior: {TargetOriginId: web, ViewerProtocolPolicy: allow-all, CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6}
  look: [[cloudfront:ListDistributions, {}]]
  same: PriceClass OriginProtocolPolicy ViewerProtocolPolicy CachePolicyId
  says: [CachingOptimized]
alarms:
  make:
  - [sqs:CreateQueue, {QueueName: jobs}]
  - [sns:CreateTopic, {Name: pager}]
  - - cloudwatch:PutMetricAlarm
    - {AlarmName: Backlog is long, Namespace: AWS/SQS, MetricName: ApproximateNumberOfMessagesVisible, Statistic: Maximum, Period: 300, EvaluationPeriods: 2, Threshold: 10.5,
      ComparisonOperator: GreaterThanThreshold, Dimensions: [{Name: QueueName, Value: jobs}], AlarmActions: [=/1/TopicArn], OKActions: [=/1/TopicArn]}
  look: [[cloudwatch:DescribeAlarms, {}]]
  same: Namespace MetricName Statistic Period EvaluationPeriods Threshold ComparisonOperator Name
  says: ["{name: jobs, cloud_class: msg_queue}", "notification_group: pager"]
