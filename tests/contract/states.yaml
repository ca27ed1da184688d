# For a type's basket: a read, where its reply has an object's state, and the states that pass by
# themselves. A change and a cleanup must each get through from every one of them.
- {type: servers, read: "ec2:DescribeInstances", path: Reservations.Instances.State.Name, states: [pending, stopping]}
- {type: vpcs, read: "ec2:DescribeVpcs", path: Vpcs.State, states: [pending]}
- {type: vpcs, read: "ec2:DescribeSubnets", path: Subnets.State, states: [pending]}
- {type: vpcs, read: "ec2:DescribeNatGateways", path: NatGateways.State, states: [pending]}
- {type: vpcs, read: "ec2:DescribeVpcEndpoints", path: VpcEndpoints.State, states: [pending]}
- {type: functions, read: "lambda:GetFunction", path: Configuration.State, states: [Pending, Inactive]}
- {type: functions, read: "lambda:ListEventSourceMappings", path: EventSourceMappings.State, states: [Updating, Enabling]}
- {type: nosqldbs, read: "dynamodb:DescribeTable", path: Table.TableStatus, states: [UPDATING]}
- {type: loadbalancers, read: "elasticloadbalancing:DescribeLoadBalancers", path: LoadBalancers.State.Code, states: [provisioning, active_impaired]}
- {type: search_domains, read: "es:DescribeDomain", path: DomainStatus.DomainProcessingStatus, states: [Modifying, UpdatingServiceSoftware]}
- type: collections
  read: "cloudformation:DescribeStacks"
  path: Stacks.StackStatus
  states: [UPDATE_IN_PROGRESS, UPDATE_ROLLBACK_IN_PROGRESS, UPDATE_COMPLETE_CLEANUP_IN_PROGRESS]
- {type: databases, read: "rds:DescribeDBInstances", path: DBInstances.DBInstanceStatus, states: [backing-up, modifying, rebooting, upgrading]}
- {type: databases, read: "rds:DescribeDBClusters", path: DBClusters.Status, states: [backing-up, modifying]}
- {type: cache_clusters, read: "elasticache:DescribeReplicationGroups", path: ReplicationGroups.Status, states: [modifying, snapshotting]}
- {type: storage_pools, read: "elasticfilesystem:DescribeFileSystems", path: FileSystems.LifeCycleState, states: [updating]}
- {type: storage_pools, read: "elasticfilesystem:DescribeMountTargets", path: MountTargets.LifeCycleState, states: [creating]}
- {type: container_clusters, read: "ecs:DescribeClusters", path: clusters.status, states: [PROVISIONING]}
- {type: container_clusters, read: "ecs:DescribeServices", path: services.deployments.rolloutState, states: [IN_PROGRESS]}
- {type: cdns, read: "cloudfront:GetDistribution", path: Distribution.Status, states: [InProgress]}
