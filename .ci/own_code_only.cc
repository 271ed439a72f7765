// A plugin for clang-tidy that keeps its checks from walking through system headers. It drops whatever they find there,
// but that walk takes most of its time. The checks still see each declaration that the project's code refers to.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include <memory>
#include <string>
#include <vector>

namespace {

/// bugprone-forward-declaration-namespace compares the project's declarations with the system's plain classes.
void add_plain_classes(clang::Decl* declaration, std::vector<clang::Decl*>& scope) {
  if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
    for (clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration)->decls()) add_plain_classes(inner, scope);
  } else if (declaration->getKind() == clang::Decl::CXXRecord &&
             declaration->getLexicalDeclContext()->isFileContext()) {
    scope.push_back(declaration);
  }
}

class ScopeSetter : public clang::ASTConsumer {
  void HandleTranslationUnit(clang::ASTContext& context) override {
    std::vector<clang::Decl*> scope;
    for (clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
      if (context.getSourceManager().isInSystemHeader(declaration->getLocation())) {
        add_plain_classes(declaration, scope);
      } else {
        scope.push_back(declaration);
      }
    }
    context.setTraversalScope(scope);
  }
};

class OwnCodeOnly : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance&, llvm::StringRef) override {
    return std::make_unique<ScopeSetter>();
  }
  bool ParseArgs(const clang::CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<OwnCodeOnly> registration("own-code-only", "Skips system headers");

}  // namespace
