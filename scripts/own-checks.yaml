# Added to .clang-tidy by lint.sh.
InheritParentConfig: true
Checks: custom-*
CustomChecks:
  # If a later initializer throws, g++ 12.2 destroys the members of a nested braced aggregate twice.
  # A matcher cannot recurse, so the search for a destructor is written out, level by level.
  - Name: nested-aggregate
    Query: |
      let owns0 cxxRecordDecl(hasMethod(cxxDestructorDecl(isUserProvided())))
      let owns1 cxxRecordDecl(isSameOrDerivedFrom(cxxRecordDecl(anyOf(owns0, has(fieldDecl(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns0))))))))))
      let owns2 cxxRecordDecl(isSameOrDerivedFrom(cxxRecordDecl(anyOf(owns0, has(fieldDecl(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns1))))))))))
      let owns3 cxxRecordDecl(isSameOrDerivedFrom(cxxRecordDecl(anyOf(owns0, has(fieldDecl(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns2))))))))))
      let owns4 cxxRecordDecl(isSameOrDerivedFrom(cxxRecordDecl(anyOf(owns0, has(fieldDecl(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns3))))))))))
      let owns5 cxxRecordDecl(isSameOrDerivedFrom(cxxRecordDecl(anyOf(owns0, has(fieldDecl(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns4))))))))))
      let owns6 cxxRecordDecl(isSameOrDerivedFrom(cxxRecordDecl(anyOf(owns0, has(fieldDecl(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns5))))))))))
      match initListExpr(hasType(hasUnqualifiedDesugaredType(recordType())), has(initListExpr(hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(owns6))))).bind("inner")))
    Diagnostic:
      - BindName: inner
        Message: name this aggregate's type, or g++ 12.2 may destroy its members twice
        Level: Warning
