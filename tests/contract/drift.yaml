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
  look: [ec2:DescribeKeyPairs, {Filters: [{Name: key-name, Values: [=/name]}]}]
  for: =/name
aws.ecs_cluster: &retagged_in_ecs
  spoil: [ecs:TagResource, {resourceArn: =/outputs/arn, tags: [{key: Name, value: spoilt}]}]
  look: [ecs:ListTagsForResource, {resourceArn: =/outputs/arn}]
  for: spoilt
aws.task_definition: *retagged_in_ecs
aws.capacity_provider: *retagged_in_ecs
aws.ecs_service:
  spoil: [ecs:UpdateService, {cluster: =/want/cluster, service: =/name, healthCheckGracePeriodSeconds: 54321}]
  look: [ecs:DescribeServices, {cluster: =/want/cluster, services: [=/name]}]
  for: '"healthCheckGracePeriodSeconds":54321'
aws.service_scaling:
  spoil:
  - application-autoscaling:DeregisterScalableTarget
  - {ServiceNamespace: ecs, ResourceId: =/id, ScalableDimension: "ecs:service:DesiredCount"}
  look: [application-autoscaling:DescribeScalingPolicies, {ServiceNamespace: ecs, ResourceId: =/id}]
  for: CPUUtilization
aws.container_secret:
  spoil: [secretsmanager:TagResource, {SecretId: =/name, Tags: [{Key: Name, Value: spoilt}]}]
  look: [secretsmanager:DescribeSecret, {SecretId: =/name}]
  for: spoilt
aws.file_system:
  spoil: [efs:UpdateFileSystem, {FileSystemId: =/id, ThroughputMode: bursting}]
  look: [efs:DescribeFileSystems, {FileSystemId: =/id}]
  for: bursting
aws.mount_target:
  spoil: [efs:DeleteMountTarget, {MountTargetId: =/id}]
  look: [efs:DescribeMountTargets, {FileSystemId: =/want/file_system}]
  for: =/want/subnet_id
aws.database: &retagged_in_rds
  spoil: [rds:AddTagsToResource, {ResourceName: =/outputs/arn, Tags: [{Key: Name, Value: spoilt}]}]
  look: [rds:ListTagsForResource, {ResourceName: =/outputs/arn}]
  for: spoilt
aws.database_subnets: *retagged_in_rds
aws.database_member: *retagged_in_rds
aws.database_replica:
  spoil: [rds:ModifyDBInstance, {DBInstanceIdentifier: =/id, PubliclyAccessible: true}]
  look: [rds:DescribeDBInstances, {DBInstanceIdentifier: =/id}]
  for: '"PubliclyAccessible":true'
aws.database_cluster:
  spoil: [rds:ModifyDBCluster, {DBClusterIdentifier: =/id, BackupRetentionPeriod: 33}]
  look: [rds:DescribeDBClusters, {DBClusterIdentifier: =/id}]
  for: '"BackupRetentionPeriod":33'
aws.database_parameters:
  spoil: [rds:ModifyDBParameterGroup, {DBParameterGroupName: =/id, Parameters: [{ParameterName: wait_timeout, ParameterValue: "5", ApplyMethod: immediate}]}]
  look: [rds:DescribeDBParameters, {DBParameterGroupName: =/id}]
  for: wait_timeout
aws.database_options:
  spoil: [rds:ModifyOptionGroup, {OptionGroupName: =/id, OptionsToRemove: [MARIADB_AUDIT_PLUGIN]}]
  look: [rds:DescribeOptionGroups, {OptionGroupName: =/id}]
  for: MARIADB_AUDIT_PLUGIN
aws.database_secret:
  spoil: [secretsmanager:PutSecretValue, {SecretId: =/name, SecretString: spoilt}]
  look: [secretsmanager:GetSecretValue, {SecretId: =/name}]
  for: spoilt
aws.database_snapshot: It has no setting that can change.
aws.cache:
  spoil: [elasticache:ModifyReplicationGroup, {ReplicationGroupId: =/id, SnapshotRetentionLimit: 33}]
  look: [elasticache:DescribeReplicationGroups, {ReplicationGroupId: =/id}]
  for: '"SnapshotRetentionLimit":33'
aws.memcached:
  spoil: [elasticache:ModifyCacheCluster, {CacheClusterId: =/id, NumCacheNodes: 3, ApplyImmediately: true}]
  look: [elasticache:DescribeCacheClusters, {CacheClusterId: =/id}]
  for: '"NumCacheNodes":3'
aws.cache_subnets:
  spoil: [elasticache:AddTagsToResource, {ResourceName: =/outputs/arn, Tags: [{Key: Name, Value: spoilt}]}]
  look: [elasticache:ListTagsForResource, {ResourceName: =/outputs/arn}]
  for: spoilt
aws.cache_parameters:
  spoil: [elasticache:ResetCacheParameterGroup, {CacheParameterGroupName: =/id, ParameterNameValues: [{ParameterName: maxmemory-policy}]}]
  look: [elasticache:DescribeCacheParameters, {CacheParameterGroupName: =/id}]
  for: allkeys-lru
aws.cache_snapshot: It has no setting that can change.
aws.certificate:
  spoil: [acm:AddTagsToCertificate, {CertificateArn: =/id, Tags: [{Key: Name, Value: spoilt}]}]
  look: [acm:ListTagsForCertificate, {CertificateArn: =/id}]
  for: spoilt
aws.certificate_record:
  spoil:
  - route53:ChangeResourceRecordSets
  - HostedZoneId: =/want/zone_id
    ChangeBatch:
      Changes:
      - Action: DELETE
        ResourceRecordSet:
          Name: _d930b28be6c5927595552b219965053e.www.contract.example.com.
          Type: CNAME
          TTL: 300
          ResourceRecords: [{Value: _c9edd76ee4a0e2a74388032f3861cc50.ykybfrwcxw.acm-validations.aws.}]
  look: [route53:ListResourceRecordSets, {HostedZoneId: =/want/zone_id}]
  for: acm-validations
aws.certificate_issuance: It is a wait.
aws.launch_template: *retagged
aws.scaling_group:
  spoil: [autoscaling:UpdateAutoScalingGroup, {AutoScalingGroupName: =/id, HealthCheckType: EC2}]
  look: [autoscaling:DescribeAutoScalingGroups, {}]
  for: '"HealthCheckType":"EC2"'
aws.pool_members: AWS replaces a member that has gone.
aws.pool_target:
  spoil: [autoscaling:DetachLoadBalancerTargetGroups, {AutoScalingGroupName: =/want/group, TargetGroupARNs: [=/want/balancer]}]
  look: [autoscaling:DescribeAutoScalingGroups, {}]
  for: =/want/balancer
aws.pool_policy:
  spoil: [autoscaling:DeletePolicy, {AutoScalingGroupName: =/want/group, PolicyName: =/id}]
  look: [autoscaling:DescribePolicies, {}]
  for: targetgroup/
aws.pool_schedule:
  spoil: [autoscaling:PutScheduledUpdateGroupAction, {AutoScalingGroupName: =/want/group, ScheduledActionName: night, Recurrence: 5 5 * * *, MaxSize: 1}]
  look: [autoscaling:DescribeScheduledActions, {}]
  for: 5 5 * * *
aws.pool_notifications:
  spoil: [autoscaling:DeleteNotificationConfiguration, {AutoScalingGroupName: =/want/group, TopicARN: =/want/topic}]
  look: [autoscaling:DescribeNotificationConfigurations, {}]
  for: EC2_INSTANCE_LAUNCH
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
  for: '"filterPattern":"ERROR"'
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
aws.peering: &nameless
  spoil: [ec2:CreateTags, {Resources: [=/id], Tags: [{Key: MU-ENV, Value: spoilt}]}]
  look: [ec2:DescribeTags, {Filters: [{Name: resource-id, Values: [=/id]}]}]
  for: spoilt
aws.vpc_endpoint: *nameless
aws.dhcp_options: *nameless
aws.flow_log:
  spoil: [ec2:DeleteFlowLogs, {FlowLogIds: [=/id]}]
  look: [ec2:DescribeFlowLogs, {}]
  for: =/want/of
aws.dhcp_use:
  spoil: [ec2:AssociateDhcpOptions, {VpcId: =/want/vpc_id, DhcpOptionsId: default}]
  look: [ec2:DescribeVpcs, {VpcIds: [=/want/vpc_id]}]
  for: =/want/options_id
aws.trail_delivery:
  spoil: [cloudtrail:UpdateTrail, {Name: =/want/trail, CloudWatchLogsLogGroupArn: '', CloudWatchLogsRoleArn: ''}]
  look: [cloudtrail:DescribeTrails, {}]
  for: =/want/group
aws.table:
  spoil: [dynamodb:UpdateTable, {TableName: =/id, GlobalSecondaryIndexUpdates: [{Delete: {IndexName: by-colour}}]}]
  look: [dynamodb:DescribeTable, {TableName: =/id}]
  for: by-colour
aws.table_rows: once they are written, rows are the application's
aws.bucket:
  spoil: [s3:DeleteBucketCors, {Bucket: =/id}]
  look: [s3:GetBucketCors, {Bucket: =/id}]
  for: example.com
aws.bucket_statements:
  spoil: [s3:DeleteBucketPolicy, {Bucket: =/want/bucket}]
  look: [s3:GetBucketPolicy, {Bucket: =/want/bucket}]
  for: PutBucketAcl
aws.object:
  spoil: [s3:DeleteObject, {Bucket: =/want/bucket, Key: =/id}]
  look: [s3:ListObjectsV2, {Bucket: =/want/bucket}]
  for: =/want/md5
aws.dns_zone:
  spoil: [route53:ChangeTagsForResource, {ResourceType: hostedzone, ResourceId: =/id, RemoveTagKeys: [MU-APP]}]
  look: [route53:ListTagsForResource, {ResourceType: hostedzone, ResourceId: =/id}]
  for: MU-APP
aws.dns_record:
  spoil: [route53:ChangeResourceRecordSets, {HostedZoneId: =/want/zone_id, ChangeBatch: {Changes: [{Action: UPSERT, ResourceRecordSet: {Name: "*.any.contract.mudeck.test", Type: TXT, TTL: 5, ResourceRecords: [{Value: '"spoilt"'}]}}]}}]
  look: [route53:ListResourceRecordSets, {HostedZoneId: =/want/zone_id}]
  for: spoilt
aws.health_check:
  spoil: [route53:UpdateHealthCheck, {HealthCheckId: =/id, ResourcePath: /spoilt}]
  look: [route53:GetHealthCheck, {HealthCheckId: =/id}]
  for: spoilt
aws.balancer:
  spoil: [elbv2:ModifyLoadBalancerAttributes, {LoadBalancerArn: =/id, Attributes: [{Key: idle_timeout.timeout_seconds, Value: '777'}]}]
  look: [elbv2:DescribeLoadBalancerAttributes, {LoadBalancerArn: =/id}]
  for: '"777"'
aws.target_group:
  spoil: [elbv2:ModifyTargetGroup, {TargetGroupArn: =/id, HealthCheckPath: /spoilt}]
  look: [elbv2:DescribeTargetGroups, {TargetGroupArns: [=/id]}]
  for: spoilt
aws.listener:
  spoil: [elbv2:ModifyListener, {ListenerArn: =/id, DefaultActions: [{Type: fixed-response, FixedResponseConfig: {StatusCode: '503', ContentType: text/plain}}]}]
  look: [elbv2:DescribeListeners, {ListenerArns: [=/id]}]
  for: fixed-response
aws.listener_rule:
  spoil: [elbv2:DeleteRule, {RuleArn: =/id}]
  look: [elbv2:DescribeRules, {ListenerArn: =/want/listener}]
  for: /api/
aws.target:
  spoil: [elbv2:DeregisterTargets, {TargetGroupArn: =/want/group, Targets: [{Id: =/want/target}]}]
  look: [elbv2:DescribeTargetHealth, {TargetGroupArn: =/want/group}]
  for: =/want/target
aws.classic_balancer:
  spoil: [elb:DeleteLoadBalancerListeners, {LoadBalancerName: =/id, LoadBalancerPorts: [80]}]
  look: [elb:DescribeLoadBalancers, {LoadBalancerNames: [=/id]}]
  for: InstancePort
aws.classic_target:
  spoil: [elb:DeregisterInstancesFromLoadBalancer, {LoadBalancerName: =/want/balancer, Instances: [{InstanceId: =/want/instance}]}]
  look: [elb:DescribeLoadBalancers, {LoadBalancerNames: [=/want/balancer]}]
  for: =/want/instance
aws.function:
  spoil: [lambda:UpdateFunctionConfiguration, {FunctionName: =/id, Handler: spoilt.handle}]
  look: [lambda:GetFunction, {FunctionName: =/id}]
  for: spoilt
aws.function_permission:
  spoil: [lambda:RemovePermission, {FunctionName: =/want/function, StatementId: =/id}]
  look: [lambda:GetPolicy, {FunctionName: =/want/function}]
  for: =/id
aws.distribution:
  spoil: [cloudfront:TagResource, {Resource: =/outputs/arn, Tags: {Items: [{Key: Name, Value: spoilt}]}}]
  look: [cloudfront:ListTagsForResource, {Resource: =/outputs/arn}]
  for: spoilt
aws.invalidation: it is a step, which leaves nothing behind
aws.job_rule:
  spoil: [events:DisableRule, {Name: =/id}]
  look: [events:DescribeRule, {Name: =/id}]
  for: DISABLED
aws.job_target:
  spoil: [events:RemoveTargets, {Rule: =/want/rule, Ids: [=/id]}]
  look: [events:ListTargetsByRule, {Rule: =/want/rule}]
  for: =/id
aws.job_admission:
  spoil: [sns:RemovePermission, {TopicArn: =/want/arn, Label: =/id}]
  look: [sns:GetTopicAttributes, {TopicArn: =/want/arn}]
  for: =/id
aws.event_mapping:
  spoil: [lambda:DeleteEventSourceMapping, {UUID: =/id}]
  look: [lambda:ListEventSourceMappings, {}]
  for: =/want/source
aws.bucket_notice:
  spoil: [s3:PutBucketNotificationConfiguration, {Bucket: =/want/bucket, NotificationConfiguration: {}}]
  look: [s3:GetBucketNotificationConfiguration, {Bucket: =/want/bucket}]
  for: =/want/function
aws.invocation: a call leaves nothing behind
aws.alarm:
  spoil: [cloudwatch:DeleteAlarms, {AlarmNames: [=/id]}]
  look: [cloudwatch:DescribeAlarms, {}]
  for: =/id
aws.stack:
  spoil: [cloudformation:UpdateStack, {StackName: =/outputs/name, UsePreviousTemplate: true, Parameters: [{ParameterKey: Label, ParameterValue: spoilt}]}]
  look: [cloudformation:DescribeStacks, {StackName: =/id}]
  for: '"ParameterValue":"spoilt"'
aws.image: *retagged
aws.retirement: a step
aws.windows_password: a step
local.play: a step
local.public_key: a step
local.secret: it is in no cloud
google.network: It has no setting that can change.
google.subnet:
  spoil: [google:erase, {link: =/outputs/_link}]
  look: [google:look, {link: =/outputs/_link}]
  for: ipCidrRange
google.router:
  spoil: [google:edit, {link: =/outputs/_link, set: {nats: []}}]
  look: [google:look, {link: =/outputs/_link}]
  for: AUTO_ONLY
google.firewall:
  spoil: [google:edit, {link: =/outputs/_link, set: {priority: 4321}}]
  look: [google:look, {link: =/outputs/_link}]
  for: '"priority":4321'
google.service_account:
  spoil: [google:edit, {link: =/outputs/_link, set: {disabled: true}}]
  look: [google:look, {link: =/outputs/_link}]
  for: '"disabled":true'
google.binding:
  spoil: [google:unbind, {link: =/want/on, role: =/want/role}]
  look: [google:look, {link: =/want/on}]
  for: =/want/role
google.agent_binding:
  spoil: [google:unbind, {link: =/want/on, role: =/want/role}]
  look: [google:look, {link: =/want/on}]
  for: =/want/role
google.bucket:
  spoil: [google:edit, {link: =/outputs/_link, set: {storageClass: NEARLINE, website: {}, cors: []}}]
  look: [google:look, {link: =/outputs/_link}]
  for: index.html
google.object:
  spoil: [google:erase, {link: b/trial-site/o/}]
  look: [google:look, {link: b/trial-site/o/}]
  for: allUsers
google.instance:
  spoil: [google:edit, {link: =/outputs/_link, set: {status: TERMINATED, tags: {fingerprint: eA==}}}]
  look: [google:look, {link: =/outputs/_link}]
  for: RUNNING
google.address: Google deletes none that is in use.
google.route:
  spoil: [google:erase, {link: =/outputs/_link}]
  look: [google:look, {link: =/outputs/_link}]
  for: destRange
google.image:
  spoil: [google:edit, {link: =/outputs/_link, set: {family: other}}]
  look: [google:look, {link: =/outputs/_link}]
  for: other
google.windows_password: It is a step.
google.retirement: It is a step.
google.function:
  spoil: [google:edit, {link: =/id, set: {buildConfig: {runtime: python312}}}]
  look: [google:look, {link: =/id}]
  for: MUDECK_CODE
google.cluster:
  spoil: [google:edit, {link: =/id, set: {loggingService: none, maintenancePolicy: {resourceVersion: "1"}}}]
  look: [google:look, {link: =/id}]
  for: "03:00"
google.node_pool:
  spoil: [google:edit, {link: =/id, set: {management: {}, autoscaling: {enabled: true, maxNodeCount: 77}}}]
  look: [google:look, {link: =/id}]
  for: ":77"
google.manifests: It is a step.
