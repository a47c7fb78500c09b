# A role cannot say "only namespaces with this prefix". Without this policy Drover could give itself
# drover-project in kube-system.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: drover
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [namespaces]
        operations: [CREATE, UPDATE]
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: ["*"]
        resources: [rolebindings]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: by-drover
      expression: request.userInfo.username == 'system:serviceaccount:drover:drover'
  variables:
    # The start of every pool's namespacePrefix.
    - name: prefix
      expression: "'drover-'"
    # Add 'privileged' to let Drover's administrators give a project that level.
    - name: levels
      expression: "['restricted', 'baseline']"
    - name: isNamespace
      expression: request.resource.resource == 'namespaces'
    - name: place
      expression: "variables.isNamespace ? object.metadata.name : request.namespace"
    - name: level
      expression: object.metadata.?labels['pod-security.kubernetes.io/enforce'].orValue('')
    - name: version
      expression: object.metadata.?labels['pod-security.kubernetes.io/enforce-version'].orValue('latest')
  validations:
    - expression: variables.place.startsWith(variables.prefix)
      reason: Forbidden
      messageExpression: "'Drover is confined to namespaces that begin with ' + variables.prefix"
    # A level that the cluster's administrator has given to one namespace may stay.
    - expression: >-
        !variables.isNamespace || variables.level in variables.levels ||
        (oldObject != null && variables.level ==
          oldObject.metadata.?labels['pod-security.kubernetes.io/enforce'].orValue(''))
      reason: Forbidden
      messageExpression: >-
        'Drover may give a namespace only the Pod Security level ' + variables.levels.join(' or ')
    # The early versions of a level forbid less.
    - expression: >-
        !variables.isNamespace || variables.version == 'latest' ||
        (oldObject != null && variables.version ==
          oldObject.metadata.?labels['pod-security.kubernetes.io/enforce-version'].orValue(''))
      reason: Forbidden
      message: Drover may not choose an earlier version of a Pod Security level
    - expression: >-
        variables.isNamespace ||
        (object.roleRef.kind == 'ClusterRole' && object.roleRef.name == 'drover-project' &&
         object.?subjects.orValue([]).all(s, request.userInfo.username ==
           (s.kind == 'ServiceAccount' ?
             'system:serviceaccount:' + s.?namespace.orValue('') + ':' + s.name :
             (s.kind == 'User' ? s.name : ''))))
      reason: Forbidden
      message: Drover may bind only drover-project, and only to itself
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: drover
spec:
  policyName: drover
  validationActions: [Deny]
